"""Each photograph's likeness code. Those of older photographs are computed at the next import of one."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    link = sa.ForeignKey("examinations.id", name="fk_likenesses_examination", ondelete="CASCADE")
    op.create_table(
        "likenesses",
        sa.Column("examination", sa.Integer, link, nullable=False, autoincrement=False),
        sa.Column("code", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("examination", name="pk_likenesses"),
    )
