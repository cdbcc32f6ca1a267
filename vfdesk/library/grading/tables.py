"""The tables of grading. A grader reads `MASKED`, inserts into `answers`, and needs nothing else."""

import sqlalchemy as sa

from vfdesk.library.schema import JSON, metadata


def _part_of(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"grading_{table}.id", ondelete="CASCADE")


rounds = sa.Table(
    "grading_rounds",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("phase", sa.Text, nullable=False),
    sa.Column("protocol", JSON, nullable=False),
    sa.Column("senior", sa.Text, nullable=False),
    sa.Column("majority_decides", sa.Boolean, nullable=False),
    sa.Column("started_at", sa.DateTime, nullable=False),
    sa.Column("unmasked_at", sa.DateTime),
    sa.Column("accepts_lone_grades", sa.Boolean, nullable=False, server_default=sa.false()),
    sqlite_autoincrement=True,
)

items = sa.Table(
    "grading_items",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("round", _part_of("rounds"), nullable=False, index=True),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("picture", JSON, nullable=False),
    sqlite_autoincrement=True,
)

seats = sa.Table(
    "grading_seats",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("round", _part_of("rounds"), nullable=False, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("phase", sa.Text, nullable=False),
    sa.Column("away", sa.Boolean, nullable=False),
    sqlite_autoincrement=True,
)

turns = sa.Table(
    "grading_turns",
    metadata,
    sa.Column("seat", _part_of("seats"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("item", _part_of("items"), nullable=False, index=True),
    sa.Column("opinions", JSON),  # for an adjudicator, who may not read others' rows of `answers`
)

# Rows are only ever added, and a seat's last row for an item stands: the table is its own audit trail.
answers = sa.Table(
    "grading_answers",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("seat", _part_of("seats"), nullable=False, index=True),
    sa.Column("item", _part_of("items"), nullable=False, index=True),
    sa.Column("grade", sa.Integer),
    sa.Column("guess", sa.Text),
    sa.Column("flagged", sa.Boolean, nullable=False),
    sa.Column("comment", sa.Text, nullable=False),
    sa.Column("at", sa.DateTime, nullable=False),
    sa.Column("user_name", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)

keys = sa.Table(
    "grading_keys",
    metadata,
    sa.Column("item", _part_of("items"), primary_key=True),
    sa.Column("case_number", sa.Integer, nullable=False),
    sa.Column("patient", sa.ForeignKey("patients.id"), index=True),
    sa.Column("table_patient", sa.Text),  # in place of `patient`, in a round from a cohort table
    sa.Column("eye", sa.Text, nullable=False),
    sa.Column("date", sa.Date),
    sa.Column("years", sa.Double),
    sa.Column("sources", JSON, nullable=False),
    sa.Column("is_repeat", sa.Boolean, nullable=False),
    sa.Column("computed_grade", sa.Integer),
    sa.Column("true_picture", JSON),  # null in a plain round
)

# A picture with a test's noise is that test, barely changed. Erasing its patient must reach the item.
lenders = sa.Table(
    "grading_lenders",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("item", _part_of("items"), nullable=False, index=True),
    sa.Column("patient", sa.ForeignKey("patients.id"), index=True),
    sa.Column("table_patient", sa.Text),
    sqlite_autoincrement=True,
)

provenances = sa.Table(
    "grading_provenances",
    metadata,
    sa.Column("round", _part_of("rounds"), primary_key=True),
    sa.Column("seed", sa.BigInteger, nullable=False),
    sa.Column("content", JSON, nullable=False),
)

packages = sa.Table(
    "grading_packages",
    metadata,
    sa.Column("seat", _part_of("seats"), primary_key=True),
    sa.Column("token", sa.Text, nullable=False, unique=True),
    sa.Column("merged_at", sa.DateTime),
)

reports = sa.Table(
    "grading_reports",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("round", sa.ForeignKey("grading_rounds.id"), nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("signed_at", sa.DateTime, nullable=False),
    sa.Column("signer", sa.Text, nullable=False),
    sa.Column("user_name", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("checksum", sa.Text, nullable=False),
    sa.Column("pdf", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("round", "version"),
    sqlite_autoincrement=True,
)

MASKED = (rounds, items, seats, turns, answers)
UNMASKING = (keys, lenders, provenances, packages, reports)
