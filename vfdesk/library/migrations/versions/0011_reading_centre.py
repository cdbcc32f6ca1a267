"""A round's rule for lone grades, the adjudicator's view, and signed reports."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    lone = sa.Column("accepts_lone_grades", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("grading_rounds", lone)
    # Lone grades were final when these rounds were unmasked, and their results must not change.
    op.execute("UPDATE grading_rounds SET accepts_lone_grades = true WHERE phase = 'unmasked'")
    op.add_column("grading_turns", sa.Column("opinions", sa.JSON))
    of_round = sa.ForeignKey("grading_rounds.id", name="fk_grading_reports_round")
    op.create_table(
        "grading_reports",
        sa.Column("id", sa.Integer),
        sa.Column("round", sa.Integer, of_round, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("signed_at", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("signer", "user_name", "reason", "checksum")),
        sa.Column("pdf", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_grading_reports"),
        sa.UniqueConstraint("round", "version", name="uq_grading_reports_round"),
        sqlite_autoincrement=True,
    )
