"""The code that stands for a patient in de-identified exports. Only this table leads back from it."""

import datetime as dt
import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.schema import metadata

pseudonyms = sa.Table(
    "pseudonyms",
    metadata,
    sa.Column("patient", sa.ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("code", sa.Text, nullable=False, unique=True),
    sa.Column("first_date", sa.Date),
)


@dataclass(frozen=True, slots=True)
class Pseudonym:
    code: str  # random, so that no list of names or IDs can be tried against it
    first_date: dt.date | None  # what the patient's dates are counted from


class Pseudonyms:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, patient_key: int, first_date: dt.date | None) -> Pseudonym:
        """Returns the code and first date. Each is fixed when first needed, so a patient's exports agree."""
        with self._database.writing() as connection:
            row = connection.execute(pseudonyms.select().filter_by(patient=patient_key)).first()
            if row is None:
                audit.check_not_erased(connection, patient_key)
                code = f"VF-{secrets.token_hex(6).upper()}"
                values = {"patient": patient_key, "code": code, "first_date": first_date}
                connection.execute(pseudonyms.insert(), values)
                audit.record(connection, "gave code for de-identified exports", patient_key, code)
                return Pseudonym(code, first_date)
            if row.first_date is None and first_date:
                dating = pseudonyms.update().filter_by(patient=patient_key)
                connection.execute(dating, {"first_date": first_date})
            return Pseudonym(row.code, row.first_date or first_date)
