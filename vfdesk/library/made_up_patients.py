"""A large library of made-up patients, built in seconds, to measure how costs grow."""

import datetime as dt
import itertools
import random

import numpy as np
import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity
from vfdesk.library import search, stored_form
from vfdesk.library.database import Database
from vfdesk.library.kinds.perimetry import FieldKind
from vfdesk.library.patients import patient_columns
from vfdesk.library.records import Json
from vfdesk.library.schema import examinations, patient_words, patients
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2

VISITS = 5  # of both eyes
_BATCH = 5000


def made_up_identities(count: int) -> list[Identity]:
    """A larger count starts with the same people. About 1 in 100 has the commonest family name."""
    syllables = [a + b for a in "bdfghklmnprstvwz" for b in "aeiou"]
    chance = random.Random(0)
    family, given = (
        ["".join(chance.choices(syllables, k=3)).title() for _ in range(size)] for size in (20_000, 1000)
    )
    family_odds, given_odds = (
        list(itertools.accumulate(1 / (rank + 12) for rank in range(len(names)))) for names in (family, given)
    )
    return [
        Identity(
            f"{number * 7_654_321 % 10**7:07}",
            chance.choices(family, cum_weights=family_odds)[0],
            chance.choices(given, cum_weights=given_odds)[0],
            dt.date(1935, 1, 1) + dt.timedelta(days=chance.randrange(20_000)),
        )
        for number in range(1, count + 1)
    ]


def fill(database: Database, count: int) -> None:
    """Adds the patients a visit at a time, so that one patient's rows lie far apart, as in a clinic."""
    people = dict(enumerate(made_up_identities(count), start=1))
    field = Field.from_values(GRID_24_2, np.full(len(GRID_24_2), 27.0))
    content = stored_form.field_test_json(FieldTest(GRID_24_2, field.scale, field))
    with database.writing() as connection:
        if connection.scalar(sa.select(patients.c.id).limit(1)):
            raise RefusalError("This library has patients, and takes no made-up ones", "Use an empty one")
        marks = {"demonstration": True, "simulated": True}
        _insert(
            connection, patients, [{"id": key} | patient_columns(who) | marks for key, who in people.items()]
        )
        words = [row for key, who in people.items() for row in search.word_rows(key, who)]
        _insert(connection, patient_words, words)
        for visit, eye in itertools.product(range(VISITS), Eye):
            same = {"kind": FieldKind.name, "eye": eye.value, "date": dt.date(2018 + visit, 5, 1)}
            row: Json = same | {"content": content, "source_name": "", "source_place": "", "left_out": False}
            row["fingerprint"] = f"{visit} {eye.value}"
            values = [sa.literal(value, examinations.c[name].type) for name, value in row.items()]
            each_patient = sa.select(patients.c.id, *values).order_by(patients.c.id)
            connection.execute(examinations.insert().from_select(["patient", *row], each_patient))
        if connection.dialect.name == "postgresql":  # as its autovacuum would within a minute
            connection.exec_driver_sql("ANALYZE patients, patient_words, examinations")


def _insert(connection: sa.Connection, table: sa.Table, rows: list[Json]) -> None:
    for start in range(0, len(rows), _BATCH):
        connection.execute(table.insert(), rows[start : start + _BATCH])
