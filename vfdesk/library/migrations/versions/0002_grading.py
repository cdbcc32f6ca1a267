"""Grading rounds."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(column_type: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, column_type, nullable=False) for name in names]


def _create(name: str, key: list[str], owners: list[str], *columns: sa.Column[Any] | sa.Constraint) -> None:
    table = f"grading_{name}"
    links = [
        sa.Column(
            owner,
            sa.Integer,
            sa.ForeignKey(f"grading_{owner}s.id", name=f"fk_{table}_{owner}", ondelete="CASCADE"),
            nullable=False,
        )
        for owner in owners
    ]
    own_id = [sa.Column("id", sa.Integer)] if key == ["id"] else []
    primary = sa.PrimaryKeyConstraint(*key, name=f"pk_{table}")
    op.create_table(table, *own_id, *links, *columns, primary, sqlite_autoincrement=bool(own_id))
    for owner in owners:
        if owner not in key:
            op.create_index(f"ix_{table}_{owner}", table, [owner])


def upgrade() -> None:
    _create(
        "rounds",
        ["id"],
        [],
        *_required(sa.Text, "name", "phase", "senior"),
        *_required(sa.JSON, "protocol"),
        *_required(sa.Boolean, "majority_decides"),
        *_required(sa.DateTime, "started_at"),
        sa.Column("unmasked_at", sa.DateTime),
        sa.UniqueConstraint("name", name="uq_grading_rounds_name"),
    )
    _create("items", ["id"], ["round"], *_required(sa.Integer, "number"), *_required(sa.JSON, "picture"))
    _create("seats", ["id"], ["round"], *_required(sa.Text, "name", "phase"), *_required(sa.Boolean, "away"))
    _create("turns", ["seat", "position"], ["seat", "item"], *_required(sa.Integer, "position"))
    _create(
        "answers",
        ["id"],
        ["seat", "item"],
        sa.Column("grade", sa.Integer),
        sa.Column("guess", sa.Text),
        *_required(sa.Boolean, "flagged"),
        *_required(sa.Text, "comment", "user_name"),
        *_required(sa.DateTime, "at"),
    )
    _create(
        "keys",
        ["item"],
        ["item"],
        *_required(sa.Integer, "case_number"),
        sa.Column("patient", sa.Integer, sa.ForeignKey("patients.id", name="fk_grading_keys_patient")),
        sa.Column("table_patient", sa.Text),
        *_required(sa.Text, "eye"),
        sa.Column("date", sa.Date),
        sa.Column("years", sa.Double),
        *_required(sa.JSON, "sources"),
        *_required(sa.Boolean, "is_repeat"),
        sa.Column("computed_grade", sa.Integer),
    )
    op.create_index("ix_grading_keys_patient", "grading_keys", ["patient"])
    _create(
        "provenances", ["round"], ["round"], *_required(sa.BigInteger, "seed"), *_required(sa.JSON, "content")
    )
    _create(
        "packages",
        ["seat"],
        ["seat"],
        *_required(sa.Text, "token"),
        sa.Column("merged_at", sa.DateTime),
        sa.UniqueConstraint("token", name="uq_grading_packages_token"),
    )
