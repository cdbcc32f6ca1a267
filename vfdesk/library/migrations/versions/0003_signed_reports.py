"""Signed reports, and the codes that stand for patients in de-identified exports."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _patient(table: str) -> sa.Column[int]:
    link = sa.ForeignKey("patients.id", name=f"fk_{table}_patient", ondelete="CASCADE")
    return sa.Column("patient", sa.Integer, link, nullable=False, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "signed_reports",
        sa.Column("id", sa.Integer),
        _patient("signed_reports"),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("number", "version")),
        sa.Column("signed_at", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("signer", "user_name", "reason", "checksum")),
        sa.Column("choices", sa.JSON, nullable=False),
        sa.Column("pdf", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_signed_reports"),
        sa.UniqueConstraint("patient", "number", "version", name="uq_signed_reports_patient"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "pseudonyms",
        _patient("pseudonyms"),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("first_date", sa.Date),
        sa.PrimaryKeyConstraint("patient", name="pk_pseudonyms"),
        sa.UniqueConstraint("code", name="uq_pseudonyms_code"),
    )
