"""The tables. A change here needs a migration, and a new `REVISION`.

Without `sqlite_autoincrement` a deleted row's key would go to the next, and a window that still shows the
first would write to the second.
"""

import sqlalchemy as sa

REVISION = "0013"

# Named constraints, so that a later migration can find them on any database.
metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)
JSON = sa.JSON(none_as_null=True)
_SORTED = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")  # by code point, as SQLite sorts

patients = sa.Table(
    "patients",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("patient_id", sa.Text, nullable=False, unique=True),
    sa.Column("family_name", sa.Text, nullable=False),
    sa.Column("given_name", sa.Text, nullable=False),
    sa.Column("birth_date", sa.Date),
    sa.Column("sex", sa.Text),
    sa.Column("sort_text", _SORTED, nullable=False, index=True),
    sa.Column("demonstration", sa.Boolean, nullable=False),
    sa.Column("simulated", sa.Boolean, nullable=False),
    sa.Column("removed_at", sa.DateTime),
    sa.Column("issuers", JSON),
    sqlite_autoincrement=True,
)

# The search's index: a row for each word by which a patient is found. It follows from `patients`.
patient_words = sa.Table(
    "patient_words",
    metadata,
    sa.Column("word", _SORTED, primary_key=True),
    sa.Column("sort_text", _SORTED, primary_key=True),
    sa.Column("patient", sa.ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True, index=True),
    sa.Column("all_words", sa.Text, nullable=False),
    sqlite_with_rowid=False,
)

examinations = sa.Table(
    "examinations",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("patient", sa.ForeignKey("patients.id"), nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("eye", sa.Text, nullable=False),
    sa.Column("date", sa.Date),
    sa.Column("years", sa.Double),
    sa.Column("content", JSON, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False, index=True),
    sa.Column("original", sa.Text, index=True),  # empty for a field that was typed in
    sa.Column("source_name", sa.Text, nullable=False),
    sa.Column("source_place", sa.Text, nullable=False),
    sa.Column("found_disc", JSON),
    sa.Column("corrected_disc", JSON),
    sa.Column("outlines", JSON),
    sa.Column("left_out", sa.Boolean, nullable=False),
    sa.Column("removed_at", sa.DateTime),
    sa.Column("ruling", sa.Text),  # a person's reason to leave it out, or that it was taken back
    sqlite_autoincrement=True,
)

# What a re-saved photograph is recognised by: see `imaging/likeness.py`.
likenesses = sa.Table(
    "likenesses",
    metadata,
    sa.Column("examination", sa.ForeignKey("examinations.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("code", sa.LargeBinary, nullable=False),
)

estimates = sa.Table(
    "estimates",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("examination", sa.ForeignKey("examinations.id"), nullable=False, index=True),
    sa.Column("made_at", sa.DateTime, nullable=False),
    sa.Column("model_name", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("model_evidence", sa.Text, nullable=False),
    sa.Column("model_checksum", sa.Text, nullable=False),
    sa.Column("inputs", JSON, nullable=False),
    sa.Column("content", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# These three hold only what can be worked out again: see `answers.py` and `figures.py`.
answers = sa.Table(
    "answers",
    metadata,
    sa.Column("examination", sa.ForeignKey("examinations.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("question", sa.Text, primary_key=True),
    sa.Column("models", sa.Text, nullable=False),
    sa.Column("content", JSON, nullable=False),
)

figures = sa.Table(
    "figures",
    metadata,
    sa.Column("patient", sa.ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("last_entry", sa.Integer, nullable=False),
    sa.Column("is_provisional", sa.Boolean, nullable=False),
    sa.Column("sort_text", _SORTED, nullable=False),
    sa.Column("place", sa.Double),
    sa.Column("overdue_place", sa.Double),
    sa.Column("overdue_after", sa.Date),
    sa.Column("last_seen", sa.Date),
    sa.Column("content", JSON, nullable=False),
    sa.Index("ix_figures_place", "name", "place", "sort_text", "overdue_after"),
    sa.Index("ix_figures_overdue_place", "name", "overdue_place", "sort_text", "overdue_after"),
    sa.Index("ix_figures_sort_text", "name", "sort_text"),
    sa.Index("ix_figures_last_seen", "name", "last_seen"),
    sa.Index("ix_figures_is_provisional", "name", "is_provisional"),
)

sweeps = sa.Table(
    "sweeps",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("settings", sa.Text, nullable=False),
    sa.Column("last_entry", sa.Integer, nullable=False),
    sa.Column("is_whole", sa.Boolean, nullable=False),  # every patient has had a figure
)

histories = sa.Table(
    "histories",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("patient", sa.ForeignKey("patients.id"), nullable=False, index=True),
    sa.Column("eye", sa.Text, nullable=False),
    sa.Column("date", sa.Date),
    sa.Column("years", sa.Double),
    sa.Column("content", JSON, nullable=False),
    sqlite_autoincrement=True,
)

treatments = sa.Table(
    "treatments",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("patient", sa.ForeignKey("patients.id"), nullable=False, index=True),
    sa.Column("eye", sa.Text, nullable=False),
    sa.Column("date", sa.Date),
    sa.Column("years", sa.Double),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("kind", sa.Text),  # empty in an entry of version 0.1.0
    sqlite_autoincrement=True,
)

seen_alerts = sa.Table(
    "seen_alerts",
    metadata,
    sa.Column("patient", sa.ForeignKey("patients.id"), primary_key=True),
    sa.Column("eye", sa.Text, primary_key=True),
    sa.Column("code", sa.Text, primary_key=True),
    sa.Column("basis", sa.Text, nullable=False),
)

baselines = sa.Table(
    "baselines",
    metadata,
    sa.Column("patient", sa.ForeignKey("patients.id"), primary_key=True),
    sa.Column("eye", sa.Text, primary_key=True),
    sa.Column("pattern", sa.Text, primary_key=True),
    sa.Column("scale", sa.Text, primary_key=True),
    sa.Column("examination", sa.ForeignKey("examinations.id"), nullable=False),
)

documents = sa.Table(
    "documents",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", JSON, nullable=False),
)

# Only a server fills it. Use `Library.originals`, which holds for SQLite's folder of originals too.
original_parts = sa.Table(
    "original_parts",
    metadata,
    sa.Column("name", _SORTED, primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

users = sa.Table(
    "users",
    metadata,
    sa.Column("name", _SORTED, primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
)

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("at", sa.DateTime, nullable=False),  # every time in the library is UTC
    sa.Column("user_name", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("patient", sa.ForeignKey("patients.id"), index=True),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Index("ix_audit_action", "action", "at"),
    sqlite_autoincrement=True,
)
