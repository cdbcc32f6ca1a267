"""The kind of a treatment, why a test is left out or counts, and the alerts that were seen."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("treatments", sa.Column("kind", sa.Text))
    op.add_column("examinations", sa.Column("ruling", sa.Text))
    op.create_table(
        "seen_alerts",
        sa.Column(
            "patient", sa.Integer, sa.ForeignKey("patients.id", name="fk_seen_alerts_patient"), nullable=False
        ),
        sa.Column("eye", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("basis", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("patient", "eye", "code", name="pk_seen_alerts"),
    )
