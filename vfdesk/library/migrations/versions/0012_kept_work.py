"""What is worked out and kept: the models' answers, and the figures of the patient list."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    examination = sa.ForeignKey("examinations.id", name="fk_answers_examination", ondelete="CASCADE")
    op.create_table(
        "answers",
        sa.Column("examination", sa.Integer, examination, nullable=False),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("models", sa.Text, nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("examination", "question", name="pk_answers"),
    )
    patient = sa.ForeignKey("patients.id", name="fk_figures_patient", ondelete="CASCADE")
    op.create_table(
        "figures",
        sa.Column("patient", sa.Integer, patient, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("last_entry", sa.Integer, nullable=False),
        sa.Column("is_provisional", sa.Boolean, nullable=False),
        sa.Column("sort_text", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("place", sa.Double),
        sa.Column("overdue_place", sa.Double),
        sa.Column("overdue_after", sa.Date),
        sa.Column("last_seen", sa.Date),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("patient", "name", name="pk_figures"),
    )
    for first, *more in (
        ("place", "sort_text", "overdue_after"),
        ("overdue_place", "sort_text", "overdue_after"),
        ("sort_text",),
        ("last_seen",),
        ("is_provisional",),
    ):
        op.create_index(f"ix_figures_{first}", "figures", ["name", first, *more])
    op.create_table(
        "sweeps",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("settings", sa.Text, nullable=False),
        sa.Column("last_entry", sa.Integer, nullable=False),
        sa.Column("is_whole", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_sweeps"),
    )
    op.create_index("ix_audit_action", "audit", ["action", "at"])
