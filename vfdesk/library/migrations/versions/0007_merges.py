"""The charts that were merged into others."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "merges",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column(
            "patient", sa.Integer, sa.ForeignKey("patients.id", name="fk_merges_patient"), nullable=False
        ),
        sa.Column("former_id", sa.Text, nullable=False),
        sa.Column("family_name", sa.Text, nullable=False),
        sa.Column("given_name", sa.Text, nullable=False),
        sa.Column("birth_date", sa.Date),
        sa.Column("sex", sa.Text),
        sa.Column("way_back", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_merges"),
        sa.UniqueConstraint("former_id", name="uq_merges_former_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_merges_patient", "merges", ["patient"])
