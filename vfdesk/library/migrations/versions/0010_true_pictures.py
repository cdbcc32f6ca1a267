"""The true fields of a grading item that was shown with another look."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("grading_keys", sa.Column("true_picture", sa.JSON))
