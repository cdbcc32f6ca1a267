"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(name: str, column_type: Any) -> sa.Column[Any]:
    return sa.Column(name, column_type, nullable=False)


def _create_keyed(table: str, *parts: sa.Column[Any] | sa.Constraint) -> None:
    key = sa.PrimaryKeyConstraint("id", name=f"pk_{table}")
    op.create_table(table, sa.Column("id", sa.Integer), key, *parts, sqlite_autoincrement=True)


def _link(table: str, name: str, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(
        name, sa.Integer, sa.ForeignKey(f"{name}s.id", name=f"fk_{table}_{name}"), nullable=nullable
    )


def _visit(table: str) -> tuple[sa.Column[Any], ...]:
    return (
        _link(table, "patient"),
        _required("eye", sa.Text),
        sa.Column("date", sa.Date),
        sa.Column("years", sa.Double),
    )


def upgrade() -> None:
    _create_keyed(
        "patients",
        *(_required(name, sa.Text) for name in ("patient_id", "family_name", "given_name")),
        sa.Column("birth_date", sa.Date),
        sa.Column("sex", sa.Text),
        *(_required(name, sa.Text) for name in ("search_text", "sort_text")),
        *(_required(name, sa.Boolean) for name in ("demonstration", "simulated")),
        sa.Column("removed_at", sa.DateTime),
        sa.UniqueConstraint("patient_id", name="uq_patients_patient_id"),
    )
    _create_keyed(
        "examinations",
        *_visit("examinations"),
        *(_required(name, sa.Text) for name in ("kind", "fingerprint", "source_name", "source_place")),
        _required("content", sa.JSON),
        sa.Column("original", sa.Text),
        *(sa.Column(name, sa.JSON) for name in ("found_disc", "corrected_disc", "outlines")),
        _required("left_out", sa.Boolean),
        sa.Column("removed_at", sa.DateTime),
    )
    _create_keyed(
        "estimates",
        _link("estimates", "examination"),
        _required("made_at", sa.DateTime),
        *(_required(f"model_{name}", sa.Text) for name in ("name", "version", "evidence", "checksum")),
        _required("inputs", sa.JSON),
        _required("content", sa.JSON),
    )
    _create_keyed("histories", *_visit("histories"), _required("content", sa.JSON))
    _create_keyed("treatments", *_visit("treatments"), _required("label", sa.Text))
    op.create_table(
        "baselines",
        _link("baselines", "patient"),
        *(_required(name, sa.Text) for name in ("eye", "pattern", "scale")),
        _link("baselines", "examination"),
        sa.PrimaryKeyConstraint("patient", "eye", "pattern", "scale", name="pk_baselines"),
    )
    op.create_table(
        "documents",
        _required("name", sa.Text),
        _required("content", sa.JSON),
        sa.PrimaryKeyConstraint("name", name="pk_documents"),
    )
    _create_keyed(
        "audit",
        _required("at", sa.DateTime),
        *(_required(name, sa.Text) for name in ("user_name", "action", "detail")),
        _link("audit", "patient", nullable=True),
    )
    for table, columns in {
        "patients": ["sort_text"],
        "examinations": ["patient", "fingerprint", "original"],
        "estimates": ["examination"],
        "histories": ["patient"],
        "treatments": ["patient"],
        "audit": ["patient"],
    }.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
