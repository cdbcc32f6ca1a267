"""Who issued a patient's ID."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for table in ("patients", "merges"):
        op.add_column(table, sa.Column("issuers", sa.JSON(none_as_null=True)))
