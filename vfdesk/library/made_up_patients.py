"""A large library of made-up patients, built in seconds, to measure how costs grow."""

import datetime as dt
import itertools
import random
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa
from numpy.typing import ArrayLike

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.library import audit, search, stored_form
from vfdesk.library.database import Database
from vfdesk.library.kinds.perimetry import FieldKind
from vfdesk.library.library import Library
from vfdesk.library.patients import patient_columns
from vfdesk.library.records import Json, NewExamination, Source
from vfdesk.library.schema import examinations, figures, patient_words, patients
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
        audit.record_many(connection, "added patient", [(key, "") for key in people])
        for visit, eye in itertools.product(range(VISITS), Eye):
            same = {"kind": FieldKind.name, "eye": eye.value, "date": dt.date(2018 + visit, 5, 1)}
            row: Json = same | {"content": content, "source_name": "", "source_place": "", "left_out": False}
            row["fingerprint"] = f"{visit} {eye.value}"
            values = [sa.literal(value, examinations.c[name].type) for name, value in row.items()]
            each_patient = sa.select(patients.c.id, *values).order_by(patients.c.id)
            connection.execute(examinations.insert().from_select(["patient", *row], each_patient))
        if connection.dialect.name == "postgresql":  # as its autovacuum would within a minute
            connection.exec_driver_sql("ANALYZE patients, patient_words, examinations, audit")


def copy_figures(database: Database, count: int) -> None:
    """Gives every patient the figures of one of the first `count`, which is quicker than working them out."""
    model = (patients.c.id - 1) % count + 1
    own = {"patient": patients.c.id, "sort_text": patients.c.sort_text}
    copies = sa.select(*(own.get(column.name, column) for column in figures.c))
    copies = copies.join_from(patients, figures, figures.c.patient == model).where(patients.c.id > count)
    with database.writing() as connection:
        connection.execute(figures.insert().from_select(figures.c.keys(), copies))
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE figures")


def add_test(library: Library, patient_keys: Sequence[int], number: int) -> None:
    """Files each of these patients' next test. `number` counts the calls."""
    when = VisitTime(dt.date(2018 + VISITS, 5, 1 + number))
    library.examinations.add([_test(key, Eye.RIGHT, when, 27.0) for key in patient_keys])


def add_series(library: Library, patient_key: int, tests: int) -> None:
    """Files that many noisy tests, of both eyes in turn, which lose 10 dB in the 20 years up to 2024."""
    visits, chance = tests // 2, np.random.default_rng(0)
    library.examinations.add(
        [
            _test(patient_key, eye, when, (30 - 10 * share + chance.normal(0, 1.5, len(GRID_24_2))).round())
            for share in np.linspace(0, 1, visits)
            for when in [VisitTime(dt.date(2004, 1, 1) + dt.timedelta(days=round(7305 * share)))]
            for eye in Eye
        ]
    )


def _test(patient_key: int, eye: Eye, when: VisitTime, values_db: ArrayLike) -> NewExamination:
    field = Field.from_values(GRID_24_2, np.broadcast_to(values_db, len(GRID_24_2)))
    test = FieldTest(GRID_24_2, field.scale, field)
    return NewExamination(patient_key, eye, when, test, test.fingerprint, Source("made up"))


def _insert(connection: sa.Connection, table: sa.Table, rows: list[Json]) -> None:
    for start in range(0, len(rows), _BATCH):
        connection.execute(table.insert(), rows[start : start + _BATCH])
