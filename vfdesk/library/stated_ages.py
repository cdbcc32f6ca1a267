"""The ages that patients' tests and histories state."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.database import Database
from vfdesk.library.patients import in_batches
from vfdesk.library.schema import examinations, histories


def stated_ages(
    database: Database, patient_keys: Collection[int]
) -> Iterator[tuple[int, Eye, VisitTime, float]]:
    """Yields each age with its patient's key, eye and visit. Only the age is read, which is quick."""
    sources = (
        (examinations, "age_years", examinations.c.removed_at.is_(None)),
        (histories, "age", sa.true()),
    )
    for some in in_batches(patient_keys):
        for table, name, is_present in sources:
            age = table.c.content[name].as_float()
            query = sa.select(table.c.patient, table.c.eye, table.c.date, table.c.years, age)
            query = query.where(table.c.patient.in_(some), is_present)
            with database.reading() as connection:
                rows = connection.execute(query).all()
            for key, eye, date, years, age_years in rows:
                if age_years is not None:
                    yield key, Eye(eye), VisitTime(date, years), age_years
