"""The table of charts that were merged into others. A merged chart's ID leads to the chart that was kept."""

import sqlalchemy as sa

from vfdesk.exams.identity import Identity, Sex
from vfdesk.library.issuers import issuers_from
from vfdesk.library.schema import JSON, metadata

# Audit actions. CLOSED is under no patient, so it outlasts an erasure; its detail holds the closed key.
TOOK_IN, MERGED_INTO, CLOSED = "took in another chart", "merged into another chart", "closed merged chart"
UNMERGED = "undid merge"

merges = sa.Table(
    "merges",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("patient", sa.ForeignKey("patients.id"), nullable=False, index=True),  # the kept chart
    sa.Column("former_id", sa.Text, nullable=False, unique=True),
    sa.Column("family_name", sa.Text, nullable=False),
    sa.Column("given_name", sa.Text, nullable=False),
    sa.Column("birth_date", sa.Date),
    sa.Column("sex", sa.Text),
    sa.Column("way_back", JSON),  # it holds this library's keys, so an exported patient arrives without it
    sa.Column("issuers", JSON),
    sqlite_autoincrement=True,
)


def former_identity(row: sa.RowMapping) -> Identity:
    sex = Sex(row["sex"]) if row["sex"] else None
    names = (row["former_id"], row["family_name"], row["given_name"])
    return Identity(*names, row["birth_date"], sex, issuers_from(row["issuers"]))


def former_identities(connection: sa.Connection, patient_key: int) -> list[Identity]:
    """Lists who the charts merged into this one were, the latest merge first."""
    query = merges.select().filter_by(patient=patient_key).order_by(merges.c.id.desc())
    return [former_identity(row) for row in connection.execute(query).mappings()]
