"""Whose noise each masked picture has, so that erasing that patient reaches it."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    item = sa.ForeignKey("grading_items.id", name="fk_grading_lenders_item", ondelete="CASCADE")
    op.create_table(
        "grading_lenders",
        sa.Column("id", sa.Integer),
        sa.Column("item", sa.Integer, item, nullable=False),
        sa.Column("patient", sa.Integer, sa.ForeignKey("patients.id", name="fk_grading_lenders_patient")),
        sa.Column("table_patient", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_grading_lenders"),
        sqlite_autoincrement=True,
    )
    for column in ("item", "patient"):
        op.create_index(f"ix_grading_lenders_{column}", "grading_lenders", [column])
