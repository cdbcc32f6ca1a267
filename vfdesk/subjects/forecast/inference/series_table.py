"""Reads a field table as series. Each eye's tests are accepted or refused together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest, ReliabilityLimits
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.identity_match import differences, merged
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.field_table import FIELD_COLUMNS, read_field_tests
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.values import composed
from vfdesk.perimetry.grids import series_grid
from vfdesk.phrases import phrase
from vfdesk.subjects.forecast.results import PastTest

_Read = tuple[Row, Reading[FieldTest] | Rejected]


@dataclass(frozen=True, slots=True, eq=False)
class TableSeries:
    case_id: str
    identity: Identity
    eye: Eye
    tests: Sequence[PastTest]  # oldest first, and of one kind
    rows: Sequence[Row]  # one for each test
    unreliable: Sequence[VisitTime] = ()  # the tests that were left out for their false positives


@dataclass(frozen=True, slots=True)
class RefusedSeries:
    eye: Eye | None
    rejected: Rejected


def read_field_series(
    path: Path, limits: ReliabilityLimits = ReliabilityLimits.STANDARD
) -> list[TableSeries | RefusedSeries]:
    """Gives the series in the order of their first rows. A row with no eye refuses both of its eyes."""
    table = read_table(path, expect=FIELD_COLUMNS)
    table.require("eye")
    groups: dict[tuple[str, Eye | None], list[_Read]] = defaultdict(list)
    for row, read in zip(table, read_field_tests(table), strict=True):
        groups[composed(row.text("id") or ""), _eye(row, read)].append((row, read))
    results: list[TableSeries | RefusedSeries] = []
    for (name, eye), own in groups.items():
        case_id, reads = name or path.name, [*own, *groups.get((name, None), ())]
        try:
            results.append(_series(case_id, reads, limits))
        except RefusalError as refusal:
            results.append(RefusedSeries(eye, Rejected(case_id, own[0][0].place, str(refusal))))
    return results


def _eye(row: Row, read: Reading[FieldTest] | Rejected) -> Eye | None:
    try:
        return read.eye if isinstance(read, Reading) else row.eye("eye")
    except RefusalError:
        return None


def _series(case_id: str, reads: Sequence[_Read], limits: ReliabilityLimits) -> TableSeries:
    timed = [(_test(row, read), row) for row, read in reads]
    _check_alike(timed)
    timed.sort(key=lambda pair: pair[0].when.axis_years)
    _check_repeats(timed)
    first = reads[0][1]
    assert isinstance(first, Reading) and first.eye is not None
    dropped = {
        row
        for row, read in reads
        if isinstance(read, Reading) and limits.exceeded_by(read.content.reliability)
    }
    if not (kept := [(test, row) for test, row in timed if row not in dropped]):
        raise RefusalError(phrase("Every test of the series has {}", limits.in_words), "Repeat the test")
    tests, rows = zip(*kept, strict=True)
    unreliable = [test.when for test, row in timed if row in dropped]
    return TableSeries(case_id, _one_person(reads), first.eye, tests, rows, unreliable)


def _test(row: Row, read: Reading[FieldTest] | Rejected) -> PastTest:
    if isinstance(read, Rejected):
        raise RefusalError(read.message.removesuffix("."), "A series is taken whole or not at all")
    if not read.identity.patient_id and ("id" in row.table.positions or read.identity.name):
        raise row.refusal("the id is not given", "Say whose test it is, in a column named id")
    if read.eye is None:
        raise row.refusal("the eye is not given", "State OD or OS")
    if read.when is None:
        raise row.refusal("it has no time", "Give a date, or years since the eye's first test")
    if read.content.field is None:
        raise row.refusal("it has indices but no point values", "Give the values, or remove the row")
    field = read.content.field.on(series_grid(read.content.grid))
    return PastTest(read.when, field, read.content.age_years, read.content.flags)


def _one_person(reads: Sequence[_Read]) -> Identity:
    known = Identity()
    for row, read in reads:
        assert isinstance(read, Reading)
        if disputed := differences(known, read.identity):
            cause = phrase("an earlier test with this id has another {}", " and ".join(disputed))
            raise row.refusal(cause, "Check whose test it is")
        known = merged(known, read.identity)
    return known


def _check_alike(timed: Sequence[tuple[PastTest, Row]]) -> None:
    first, first_row = timed[0]
    for test, row in timed:
        if not test.measured.same_kind(first.measured):
            one, other = (f"{t.measured.scale.value} {t.measured.grid.name}" for t in (first, test))
            raise RefusalError(
                phrase(
                    "The series mixes patterns or scales: {} in {}, {} in {}",
                    one,
                    first_row.place,
                    other,
                    row.place,
                ),
                "Keep the tests of one kind",
            )
        if (test.when.date is None) != (first.when.date is None):
            raise RefusalError(
                phrase("The series mixes dates and years, in {} and {}", first_row.place, row.place),
                "Give every test a date, or every test its years",
            )


def _check_repeats(timed: Sequence[tuple[PastTest, Row]]) -> None:
    seen: dict[object, Row] = {}
    for test, row in timed:
        if (earlier := seen.setdefault((test.when, test.measured.db.tobytes()), row)) is not row:
            raise row.refusal(
                phrase("it repeats {}, and would count twice", earlier.place), "Delete one of the two"
            )
