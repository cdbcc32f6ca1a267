"""Filing, finding and changing examinations."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import LeftOutReason
from vfdesk.exams.identity import Eye, VisitTime, side_named
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library import audit, stored_form
from vfdesk.library.conflicts import ANY, ConflictError, OwnEdits, Unchecked, conflict
from vfdesk.library.database import Database
from vfdesk.library.kinds.perimetry import ScreeningKind
from vfdesk.library.kinds.table import KINDS, kind_of
from vfdesk.library.patients import check_present, check_simulation, in_batches, patient_from, read_patient
from vfdesk.library.records import (
    Filed,
    Filing,
    Json,
    NewExamination,
    ScanFacts,
    Source,
    StoredField,
)
from vfdesk.library.schema import examinations, patients
from vfdesk.library.times import utc_now
from vfdesk.perimetry.grids import TEST_GRIDS, Grid, Scale
from vfdesk.phrases import phrase

TAKEN_BACK = "taken back"

_exam = examinations.c
_SYNTHESISED = sa.case((_exam.kind == ScreeningKind.name, _exam.content["synthesised"].as_boolean()))
_FILINGS = (
    sa.select(patients, _exam.id.label("examination"), _SYNTHESISED.label("synthesised"))
    .add_columns(
        *_exam["kind", "eye", "date", "years", "fingerprint", "original", "source_name", "source_place"]
    )
    .join_from(examinations, patients)
    .where(patients.c.removed_at.is_(None))
)
_PRESENT = _exam.removed_at.is_(None)


class Examinations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._own_edits = OwnEdits()

    def add(self, new: Sequence[NewExamination]) -> list[bool]:
        """Files all or none, and returns whether each was new. What the visit holds is not filed again."""
        rows = [_columns(exam) for exam in new]
        with self._database.writing() as connection:
            check_present(connection, (exam.patient_key for exam in new))
            for exam in new:
                if isinstance(exam.content, ScanFacts):
                    check_simulation(read_patient(connection, exam.patient_key), exam.content.simulated)
            held = _held(connection, {exam.fingerprint for exam in new})
            added = []
            for row in rows:
                added.append(_sameness(row) not in held)
                held.add(_sameness(row))
            if fresh := [row for row, is_new in zip(rows, added, strict=True) if is_new]:
                connection.execute(examinations.insert(), fresh)
            entries = [(row["patient"], f"{_described(row)}, from {row['source_name']}") for row in fresh]
            audit.record_many(connection, "added examination", entries)
        return added

    def filings(self, patient_key: int | None = None) -> list[Filing]:
        order = (patients.c.sort_text, _exam.date.nulls_first(), _exam.years, _exam.id)
        query = _FILINGS.where(_PRESENT).order_by(*order)
        return self._fetch(query if patient_key is None else query.where(_exam.patient == patient_key))

    def alike(self, fingerprints: Collection[str], originals: Collection[str]) -> list[Filing]:
        """Finds the examinations that have one of these fingerprints, or came from one of these files."""
        conditions = [_exam.fingerprint.in_(batch) for batch in in_batches(fingerprints)]
        conditions += [_exam.original.in_(batch) for batch in in_batches(originals)]
        found = {
            f.key: f for condition in conditions for f in self._fetch(_FILINGS.where(_PRESENT, condition))
        }
        return list(found.values())

    def removed(self) -> list[Filing]:
        return self._fetch(_FILINGS.where(~_PRESENT).order_by(_exam.removed_at.desc()))

    def remove(self, key: int) -> None:
        self._change(key, "removed examination", removed_at=utc_now())

    def restore(self, key: int) -> None:
        with self._database.writing() as connection:
            row = _row(connection, key)
            twins = _FILINGS.where(_PRESENT, _exam.fingerprint == row["fingerprint"], _exam.id != key)
            if not KINDS[row["kind"]].is_image:  # values recur at visits
                twins = twins.where(
                    *(_exam[name] == row[name] for name in ("patient", "eye", "date", "years"))
                )
            if twin := connection.execute(twins).first():
                raise RefusalError(
                    phrase("This examination has been imported again, for patient {}", twin.patient_id),
                    "Remove that copy first",
                )
            _update(connection, key, "restored examination", {"removed_at": None})

    def set_left_out(self, key: int, left_out: bool, reason: LeftOutReason | None = None) -> None:
        """A field that is taken back counts, whatever its false positives."""
        ruling = (reason and reason.value) if left_out else TAKEN_BACK
        action = "left out examination" if left_out else "took back examination"
        with self._database.writing() as connection:
            connection.execute(
                examinations.update().filter_by(id=key), {"left_out": left_out, "ruling": ruling}
            )
            record_on(connection, key, action, reason or "")

    def set_found_box(self, key: int, box: DiscBox) -> None:
        """The first box that was found stays."""
        with self._database.writing() as connection:
            if _row(connection, key)["found_disc"] is None:
                _update(connection, key, "found disc", {"found_disc": stored_form.box_json(box)})

    def set_corrected_box(self, key: int, box: DiscBox | None, was: DiscBox | Unchecked | None = ANY) -> None:
        """Sets the disc box. None goes back to the box that was found."""
        stored = stored_form.box_json(box) if box else None
        before = stored_form.box_json(was) if isinstance(was, DiscBox) else was
        self._edit(key, "corrected_disc", "the disc box", ("corrected disc", "reset disc"), stored, before)

    def set_outlines(self, key: int, outlines: Json | None, was: Json | Unchecked | None = ANY) -> None:
        self._edit(key, "outlines", "the outlines", ("edited outlines", "reset outlines"), outlines, was)

    def set_landmarks(self, key: int, landmarks: Json | None, was: Json | Unchecked | None = ANY) -> None:
        actions = ("placed fovea or disc", "reset fovea and disc")
        self._edit(key, "outlines", "the fovea or the disc", actions, landmarks, was)

    def _edit(
        self, key: int, column: str, what: str, actions: tuple[str, str], new: Json | None, was: object
    ) -> None:
        """Sets a column. `actions` holds the audit actions for setting it and for clearing it."""
        with self._database.writing() as connection:
            row = _row(connection, key)
            if row["removed_at"]:
                raise ConflictError("This examination has just been removed", "See Library, Removed items")
            if not self._own_edits.admit((key, column), was, row[column], new):
                raise conflict(connection, what, actions, row["patient"], _described(row))
            _update(connection, key, actions[new is None], {column: new})

    def _change(self, key: int, action: str, **values: object) -> None:
        with self._database.writing() as connection:
            _update(connection, key, action, values)

    def _fetch(self, query: sa.Select[Any]) -> list[Filing]:
        with self._database.reading() as connection:
            return [_filing(row) for row in connection.execute(query)]


def read_examinations(connection: sa.Connection, patient_key: int) -> list[Filed]:
    query = examinations.select().where(_exam.patient == patient_key, _PRESENT).order_by(_exam.id)
    return [_stored(row) for row in connection.execute(query)]


def usual_field_kind(database: Database) -> tuple[Grid, Scale] | None:
    """Returns the commonest grid and scale among the last fields that were filed for real patients."""
    is_real = ~patients.c.demonstration & ~patients.c.simulated
    query = sa.select(*(examinations.c.content[name].as_string() for name in ("pattern", "scale")))
    query = query.join(patients).where(
        examinations.c.kind == "field", examinations.c.removed_at.is_(None), is_real
    )
    with database.reading() as connection:
        kinds = Counter(map(tuple, connection.execute(query.order_by(examinations.c.id.desc()).limit(200))))
    return next(((TEST_GRIDS[pattern], Scale(scale)) for (pattern, scale), _ in kinds.most_common(1)), None)


def is_filed(connection: sa.Connection, key: int, patient_key: int, eye: Eye) -> bool:
    there = sa.select(_exam.id).filter_by(id=key, patient=patient_key, eye=eye.value)
    return connection.scalar(there) is not None


def record_on(connection: sa.Connection, key: int, action: str, detail: str = "") -> None:
    """Writes an audit entry that names the examination and its patient."""
    row = _row(connection, key)
    audit.record(connection, action, row["patient"], ", ".join(filter(None, (_described(row), detail))))


def _update(connection: sa.Connection, key: int, action: str, values: Json) -> None:
    connection.execute(examinations.update().where(_exam.id == key), values)
    record_on(connection, key, action)


def _row(connection: sa.Connection, key: int) -> Json:
    row = connection.execute(examinations.select().where(_exam.id == key)).mappings().first()
    if row is None:
        raise RefusalError("This examination has been erased from the library", "Choose another")
    return dict(row)


def _sameness(row: Json) -> tuple[object, ...]:
    return row["patient"], row["eye"], row["date"], row["years"], row["fingerprint"]


def _held(connection: sa.Connection, fingerprints: Collection[str]) -> set[tuple[object, ...]]:
    query = sa.select(*_exam["patient", "eye", "date", "years", "fingerprint"]).where(_PRESENT)
    return {
        tuple(row)
        for batch in in_batches(fingerprints)
        for row in connection.execute(query.where(_exam.fingerprint.in_(batch)))
    }


def _described(row: Json) -> str:
    return f"{row['kind']}, {row['eye']}, {VisitTime(row['date'], row['years'])}"


def _columns(new: NewExamination) -> Json:
    kind = kind_of(new.content)
    return {
        "patient": new.patient_key,
        "kind": kind.name,
        "eye": new.eye.value,
        **stored_form.visit_columns(new.when),
        "content": kind.to_json(new.content),
        "fingerprint": new.fingerprint,
        "original": new.source.original,
        "source_name": new.source.name,
        "source_place": new.source.place,
        "left_out": False,
    }


def _source(row: sa.Row[Any]) -> Source:
    return Source(row.source_name, row.source_place, row.original)


def _filing(row: sa.Row[Any]) -> Filing:
    when = VisitTime(row.date, row.years)
    return Filing(
        row.examination,
        row.kind,
        patient_from(row),
        side_named(row.eye),
        when,
        row.fingerprint,
        _source(row),
        bool(row.synthesised),
    )


def _stored(row: sa.Row[Any]) -> Filed:
    eye: Any = side_named(row.eye)  # only a printout's may be other than an `Eye`
    common = (row.id, eye, VisitTime(row.date, row.years), _source(row), row.left_out)
    kind = KINDS[row.kind]
    stored = kind.stored_type(*common, kind.from_json(row.content), **kind.annotations(row))
    return _ruled(stored, row.ruling) if isinstance(stored, StoredField) else stored


def _ruled(field: StoredField, ruling: str | None) -> StoredField:
    if field.left_out:
        return replace(field, reason=LeftOutReason(ruling) if ruling else None)
    if field.test.is_unreliable and ruling != TAKEN_BACK:
        return replace(field, left_out=True, reason=LeftOutReason.FALSE_POSITIVES)
    return field
