"""An unmasked round as a workbook: its tables as numbers, every answer and correction, and the fields."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.patient_grades import grade_in_words, source_in_words, subject_of
from vfdesk.exams.grading.adjudication import counted_seats, judged_items
from vfdesk.exams.grading.keys import CERTIFICATION, Record, SavedAnswer
from vfdesk.exams.grading.masked import Phase, Seat
from vfdesk.formats.grade_table import AnswerRole
from vfdesk.grading.clinic.results import Results
from vfdesk.grading.clinic.statistics import Statistic
from vfdesk.grading.clinic.tables import (
    Cell,
    GivenAnswer,
    ResultTable,
    answers_given,
    by_case,
    grader_tables,
    method_table,
    model_tables,
    notice_of,
    seat_title,
)
from vfdesk.paper import spreadsheet

Rows = Iterator[Sequence[spreadsheet.Cell]]


def workbook_sheets(results: Results, identified: bool) -> dict[str, Rows]:
    record, scale = results.record, results.record.round.protocol.scale
    patients = _patients(record, identified)
    heading = (record.round.name, notice_of(record), RESEARCH_NOTICE)
    definitions = [[Cell(grade.name), Cell(grade.definition)] for grade in scale.grades]
    method = [method_table(results), ResultTable("The scale", ["Grade", "Definition"], definitions)]
    by_grader = [
        replace(table, title=f"{grader}: {table.title}")
        for grader in filter(None, results.models)
        for table in model_tables(results, grader)
    ]
    sheets = {"Models": _rows(heading, model_tables(results))}
    if record.round.seats:
        sheets["Graders"] = _rows(heading, [*grader_tables(results), *by_grader])
        sheets |= {"Answers": _answers(record, patients), "Corrections": _corrections(record)}
    sheets |= {"Final grades": _final_grades(results, patients, identified), "Fields": _fields(record)}
    return sheets | {"Method": _rows(heading, method)}


def _rows(heading: Sequence[str], tables: Sequence[ResultTable]) -> Rows:
    """A figure takes three columns, for its value and its interval, so that each cell holds a number."""
    yield [" · ".join(filter(None, heading))]
    for table in tables:
        wide = [
            any(isinstance(c.value, Statistic) for c in column) for column in zip(*table.rows, strict=True)
        ]
        yield from ([], [table.title])
        yield [
            text
            for name, is_figure in zip(table.header, wide, strict=True)
            for text in (name, "95% from", "95% to")[: 3 if is_figure else 1]
        ]
        for row in table.rows:
            yield [
                value for cell, is_figure in zip(row, wide, strict=True) for value in _spread(cell, is_figure)
            ]
        if table.note:
            yield [table.note]


def _spread(cell: Cell, is_figure: bool) -> Sequence[spreadsheet.Cell]:
    if not isinstance(figure := cell.value, Statistic):
        return [figure, None, None] if is_figure else [figure]
    return [
        str(figure) if figure.value is None else round(figure.value, 4),
        *(figure.interval or (None, None)),
    ]


def _patients(record: Record, identified: bool) -> dict[str, str]:
    """Without identities, a patient is known by their first case, and cases are numbered at random."""
    cases = [item.case for item in reversed(by_case(record.shown))]
    return {case.patient_id: case.patient_id if identified else f"patient {case.number}" for case in cases}


def _answers(record: Record, patients: Mapping[str, str]) -> Rows:
    """`vfdesk agreement` reads this sheet, and keeps to the rows whose role is grading."""
    counted, changes = counted_seats(record), {seat: _changes(record, seat) for seat in record.answers}
    # The round's kappas are of the answers A and B, so the grade of a pair stays that.
    paired, names = record.round.protocol.is_paired, dict(enumerate(record.round.protocol.scale.names))
    what = ("case", "patient", "item", "field", "grader", "role", "grade", *["meaning"] * paired)
    yield [*what, "time", "seconds", "corrections", "guess", "guess is of", "flagged", "comment"]
    seconds = {seat: _seconds(own) for seat, own in changes.items()}
    for given in answers_given(record):
        item, answer, seat = given.item, given.answer, given.seat
        grades = [each for each in changes[seat][item.number] if each.answer.grade is not None]
        last = grades[-1] if answer.grade is not None else None
        yield [
            *(item.case.number, patients[item.case.patient_id], item.number, given.field_name),
            *(seat_title(seat), _role(given, counted).value),
            *(
                given.grade if answer.grade is None else names.get(answer.grade, given.grade),
                *[given.grade] * paired,
            ),
            *(_time(last) if last else None, seconds[seat].get(item.number), len(grades) - bool(last)),
            *((answer.guess.value, source_in_words(record, item.sources[0])) if answer.guess else ("", "")),
            *("yes" * answer.flagged, answer.comment),
        ]


def _role(given: GivenAnswer, counted: Sequence[Seat]) -> AnswerRole:
    if given.seat.phase is not Phase.GRADING:
        return AnswerRole(given.seat.phase.value)
    if given.item.sources == (CERTIFICATION,):
        return AnswerRole.CERTIFICATION
    if given.seat not in counted:
        return AnswerRole.NOT_CERTIFIED
    return AnswerRole.REPEAT if given.item.is_repeat else AnswerRole.GRADING


def _changes(record: Record, seat: Seat) -> dict[int, list[SavedAnswer]]:
    """For each item, the answers that gave, changed or took back its grade."""
    changes = defaultdict[int, list[SavedAnswer]](list)
    for saved in record.history[seat]:
        earlier = changes[saved.number]
        if saved.answer.grade != (earlier[-1].answer.grade if earlier else None):
            earlier.append(saved)
    return changes


def _seconds(changes: Mapping[int, Sequence[SavedAnswer]]) -> dict[int, float]:
    """For each item, the time to its first grade from the grader's last step on another, breaks included."""
    steps, seconds = sorted((each for own in changes.values() for each in own), key=lambda e: e.at), {}
    for before, step in pairwise(steps):
        if step is changes[step.number][0]:
            seconds[step.number] = round((step.at - before.at).total_seconds(), 1)
    return seconds


def _time(saved: SavedAnswer) -> str:
    return saved.at.isoformat(timespec="seconds")


def _corrections(record: Record) -> Rows:
    """A row for each grade that was given and then changed or taken back."""
    yield ["case", "item", "field", "grader", "was", "given at", "changed at", "changed to", "account"]
    for seat in record.answers:
        changes = _changes(record, seat)
        for item in by_case(record.shown):
            own = changes[item.number]
            for place, (was, change) in enumerate(pairwise(own), start=1):
                if was.answer.grade is not None:
                    grades = (each.answer.grade for each in own[place:])
                    now = next((grade_in_words(record, item, g) for g in grades if g is not None), None)
                    what = (item.case.number, item.number, subject_of(record, item), seat_title(seat))
                    old = (grade_in_words(record, item, was.answer.grade), _time(was))
                    yield [*what, *old, _time(change), now, change.user_name]


def _final_grades(results: Results, patients: Mapping[str, str], identified: bool) -> Rows:
    record = results.record
    yield ["case", "patient", "eye", "visit", "field", "grade", "basis"]
    for item in by_case(judged_items(record)):
        case, verdict = item.case, results.verdicts[item.number]
        visit = (case.when.date or case.when.years) if case.when and identified else None
        grade = None if verdict.grade is None else grade_in_words(record, item, verdict.grade)
        whose = (case.number, patients[case.patient_id], case.eye.value, visit)
        yield [*whose, subject_of(record, item), grade, verdict.basis.value]


def _fields(record: Record) -> Rows:
    """Points are named by their place in a right eye, so that no reader takes an estimate for a test."""
    grid = record.round.protocol.grid
    yield [
        "case",
        "item",
        "field",
        "values",
        *(f"dB at {x:g}, {y:g}" for x, y in grid.xy_deg[~grid.blind_spot]),
    ]
    for item in by_case(item for item in record.shown if not item.is_repeat):
        for place, source in enumerate(item.sources):
            what = (item.case.number, item.number, source_in_words(record, source))
            yield [*what, "true", *(item.true_picture or item.picture)[place]]
            if item.true_picture and item.true_picture[place] != item.picture[place]:
                yield [*what, "as shown", *item.picture[place]]
