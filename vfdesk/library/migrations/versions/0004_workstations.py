"""What several workstations need to share a library."""

import sqlalchemy as sa
from alembic import op

from vfdesk.exams.identity import Identity
from vfdesk.library import search

revision = "0004"
down_revision = "0003"

_SORTED = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    connection = op.get_bind()
    op.create_table(
        "original_parts",
        sa.Column("name", _SORTED, nullable=False),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("name", "place", name="pk_original_parts"),
    )
    op.create_table(
        "users",
        sa.Column("name", _SORTED, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_users"),
    )
    patient = sa.ForeignKey("patients.id", name="fk_patient_words_patient", ondelete="CASCADE")
    op.create_table(
        "patient_words",
        sa.Column("word", _SORTED, nullable=False),
        sa.Column("sort_text", _SORTED, nullable=False),
        sa.Column("patient", sa.Integer, patient, nullable=False),
        sa.Column("all_words", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("word", "sort_text", "patient", name="pk_patient_words"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_patient_words_patient", "patient_words", ["patient"])
    op.drop_column("patients", "search_text")
    if connection.dialect.name == "postgresql":
        op.alter_column("patients", "sort_text", type_=sa.Text(collation="C"))
        op.execute("ALTER TABLE original_parts ALTER content SET STORAGE EXTERNAL")  # most are compressed
    names = sa.text("SELECT id, patient_id, family_name, given_name, birth_date FROM patients")
    rows = connection.execute(names.columns(birth_date=sa.Date))
    search.index(connection, {key: Identity(*identity) for key, *identity in rows})
