"""An unmasked round as a PDF, which names no patient, or as a workbook with every grade."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.letterhead import stored_letterhead
from vfdesk.clinic.patient_grades import grade_in_words, source_in_words, subject_of
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.keys import Record
from vfdesk.exams.grading.masked import Protocol
from vfdesk.grading.clinic.results import Results
from vfdesk.grading.clinic.statistics import Statistic
from vfdesk.grading.clinic.tables import (
    Cell,
    ResultTable,
    answers_given,
    grader_tables,
    method_table,
    model_tables,
    notice_of,
    remarks_table,
)
from vfdesk.grading.plots import ExamplePlot
from vfdesk.grading.reports.table_pages import Block, Strip, paginated, strip, table_block, title_strip
from vfdesk.library.library import Library
from vfdesk.paper import spreadsheet
from vfdesk.paper.pages import BODY_WIDTH, Document, Heading, Page, Stationery, start_qt
from vfdesk.paper.saving import replacing
from vfdesk.paper.sizes import Paper
from vfdesk.phrases import phrase

Rows = Iterator[Sequence[spreadsheet.Cell]]
_EXAMPLE_SIDE, _NAME_WIDTH = 72, 130


def write_round_report(
    library: Library, results: Results, path: Path, paper: Paper = Paper.A4, identified: bool = True
) -> None:
    """Writes a PDF or a workbook, by the extension. `identified` keeps comments, and a workbook's IDs."""
    results = results if identified else _without_comments(results)
    held, suffix = results.record.round, path.suffix.lower()
    if suffix not in (".pdf", ".xlsx"):
        raise RefusalError(
            phrase("{} is not the name of a round's report", path.name), "End it with .pdf or .xlsx"
        )
    detail = f"report of grading round {held.name} to {path.resolve()}"
    names_patients = identified and suffix == ".xlsx"
    with replacing(path, lambda: library.rounds.record_export(held.key, detail, names_patients)) as draft:
        if suffix == ".pdf":
            _write_pdf(draft, results, Stationery(paper, stored_letterhead(library), "Grading round"))
        else:
            spreadsheet.write_workbook(draft, _sheets(results, identified))


def _without_comments(results: Results) -> Results:
    """Withholds the comments, since a grader who recognises a field may write whose it is."""
    answers = {
        seat: {number: replace(each, comment=each.comment and "(withheld)") for number, each in given.items()}
        for seat, given in results.record.answers.items()
    }
    return replace(results, record=replace(results.record, answers=answers))


def _write_pdf(path: Path, results: Results, stationery: Stationery) -> None:
    start_qt()
    record = results.record
    tables = [*model_tables(results), *grader_tables(results), method_table(results)]
    blocks = [
        *map(table_block, tables),
        _scale_block(record.round.protocol),
        table_block(remarks_table(record)),
    ]
    pages = [Page("Graded agreement of estimated with measured fields", body) for body in paginated(blocks)]
    heading = Heading(
        record.round.name, phrase("Grading round · {}", record.round.protocol.scale.name), notice_of(record)
    )
    Document(heading, pages, stationery).write(path)


def _scale_block(protocol: Protocol) -> Block:
    rows, example_width = [], _EXAMPLE_SIDE * (1 + protocol.is_paired)
    for grade in protocol.scale.grades:
        widths = [_NAME_WIDTH, BODY_WIDTH - _NAME_WIDTH - example_width]
        words = strip([Cell(grade.name, strong=True), Cell(grade.definition)], widths)
        example = (ExamplePlot(grade, protocol), example_width, 0.0)
        rows.append(Strip([*words.parts, example], max(words.height, _EXAMPLE_SIDE)))
    return Block([title_strip(phrase("The scale: {}", protocol.scale.origin))], rows)


def _sheets(results: Results, identified: bool) -> dict[str, Rows]:
    record, scale = results.record, results.record.round.protocol.scale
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
        sheets["Answers"] = _answers(record)
    return sheets | {"Final grades": _final_grades(results, identified), "Method": _rows(heading, method)}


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


def _answers(record: Record) -> Rows:
    yield ["case", "item", "field", "grader", "grade", "guess", "guess is of", "flagged", "comment"]
    for given in answers_given(record):
        item, answer = given.item, given.answer
        guess = (answer.guess.value, source_in_words(record, item.sources[0])) if answer.guess else ("", "")
        what = (item.case.number, item.number, given.field_name, given.grader, given.grade)
        yield [*what, *guess, "yes" * answer.flagged, answer.comment]


def _final_grades(results: Results, identified: bool) -> Rows:
    record = results.record
    # Without identities, a patient is known by their first case, and cases are numbered at random.
    items = sorted(
        (i for i in record.items if not i.is_repeat), key=lambda i: (i.case.number, sorted(i.sources))
    )
    first_cases = {item.case.patient_id: item.case.number for item in reversed(items)}
    yield ["case", "patient", "eye", "visit", "field", "grade", "basis"]
    for item in items:
        case, verdict = item.case, results.verdicts[item.number]
        patient = case.patient_id if identified else f"patient {first_cases[case.patient_id]}"
        visit = (case.when.date or case.when.years) if case.when and identified else None
        grade = None if verdict.grade is None else grade_in_words(record, item, verdict.grade)
        yield [
            case.number,
            patient,
            case.eye.value,
            visit,
            subject_of(record, item),
            grade,
            verdict.basis.value,
        ]
