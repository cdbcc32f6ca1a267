"""An unmasked round's report, which names no patient: writing it, signing it, and getting it back."""

from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.letterhead import stored_letterhead
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Protocol, Round
from vfdesk.grading.clinic.results import PAIRED_OUTCOMES, Results
from vfdesk.grading.clinic.tables import (
    Cell,
    grader_tables,
    method_table,
    model_tables,
    notice_of,
    remarks_table,
)
from vfdesk.grading.plots import ExamplePlot, case_plot
from vfdesk.grading.reports.round_workbook import workbook_sheets
from vfdesk.grading.reports.table_pages import Block, Strip, paginated, strip, table_block, title_strip
from vfdesk.library.grading.signed_reports import SignedRoundReport
from vfdesk.library.library import Library
from vfdesk.library.signed_reports import Signature
from vfdesk.paper import spreadsheet
from vfdesk.paper.pages import BODY_WIDTH, Document, Heading, Page, Stationery, start_qt
from vfdesk.paper.saving import replacing, require_pdf_name
from vfdesk.paper.sizes import Paper
from vfdesk.paper.text_flow import Text
from vfdesk.phrases import phrase
from vfdesk.plots.arrangement import Column, PlotRow
from vfdesk.plots.text import LEFT
from vfdesk.reports.signing import SigningRequest, check_signing

_EXAMPLE_SIDE, _NAME_WIDTH = 72, 130
_CASE_HEIGHT, _FIELD_WIDTH, _FIELDS_ACROSS = 230, 175, 4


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
            _document(library, results, paper).write(draft)
        else:
            spreadsheet.write_workbook(draft, workbook_sheets(results, identified))


def sign_round_report(
    library: Library,
    results: Results,
    path: Path,
    signing: SigningRequest,
    paper: Paper = Paper.A4,
    identified: bool = True,
) -> SignedRoundReport:
    """Keeps the PDF in the library, and writes a copy. A place that cannot take it is refused first."""
    require_pdf_name(path)
    start_qt()
    results, signing = results if identified else _without_comments(results), signing.tidied()
    held = results.record.round
    signature = library.round_reports.next_signature(held.key, signing.signer, signing.reason)
    names = {"round's or a grader's name": held.name + "".join(seat.name for seat in held.seats)}
    check_signing(signing, signature.version > 1, names)
    with replacing(path) as draft:
        pdf = _document(library, results, paper, signature).pdf()
        report = library.round_reports.keep(results.record, signature, pdf)
        save_signed_report(library, held, report, draft, path)
    return report


def save_signed_report(
    library: Library, held: Round, report: SignedRoundReport, path: Path, destination: Path | None = None
) -> None:
    """`destination` is for the audit trail, where `path` is a draft of it."""
    require_pdf_name(path)
    pdf, where = library.round_reports.pdf(report), (destination or path).resolve()
    detail = f"signed report of grading round {held.name}, version {report.signature.version}, to {where}"
    with replacing(path, lambda: library.rounds.record_export(held.key, detail, False)) as draft:
        draft.write_bytes(pdf)


def _without_comments(results: Results) -> Results:
    """Withholds the comments, since a grader who recognises a field may write whose it is."""
    answers = {
        seat: {number: replace(each, comment=each.comment and "(withheld)") for number, each in given.items()}
        for seat, given in results.record.answers.items()
    }
    return replace(results, record=replace(results.record, answers=answers))


def _document(
    library: Library, results: Results, paper: Paper, signature: Signature | None = None
) -> Document:
    start_qt()
    record = results.record
    tables = [*model_tables(results), *grader_tables(results), method_table(results)]
    blocks = [
        *map(table_block, tables),
        _scale_block(record.round.protocol),
        _examples_block(results),
        table_block(remarks_table(record)),
        _signature_block(signature),
    ]
    stationery = Stationery(paper, stored_letterhead(library), "Grading round")
    if signature:
        footnote = phrase("version {}, signed {} by {}", signature.version, signature.time, signature.signer)
        stationery = replace(stationery, footnote=footnote)
    pages = [Page("Graded agreement of estimated with measured fields", body) for body in paginated(blocks)]
    heading = Heading(
        record.round.name, phrase("Grading round · {}", record.round.protocol.scale.name), notice_of(record)
    )
    return Document(heading, pages, stationery)


def _signature_block(signature: Signature | None) -> Block:
    if signature is None:
        return Block([], [title_strip("Not signed")])
    lines = [
        phrase(
            "Version {}. Signed on {}, in the account {}.",
            signature.version,
            signature.time,
            signature.user_name,
        )
    ]
    if signature.version > 1:
        lines.append(phrase("It replaces version {}: {}", signature.version - 1, signature.reason))
    rows = [strip([Cell(line)], [BODY_WIDTH], ruled=False) for line in lines]
    return Block([title_strip(phrase("Signed by {}", signature.signer))], rows)


def _examples_block(results: Results) -> Block:
    """A rule picks the cases, so that nobody can show a model at its best."""
    model, record, rows = results.models[""][0], results.record, []
    cells = [(j - i, cases) for i, row in enumerate(model.matrix) for j, cases in enumerate(row) if cases]
    if record.round.protocol.is_paired:
        shown = [(PAIRED_OUTCOMES[outcome], cases) for outcome, cases in cells]
    else:
        shown = [("The same grade", cases) for gap, cases in cells if not gap]
        differing = [("Different grades", "Different grades"), ("Understated most", "Overstated most")]
        for sign, words in zip((-1, 1), differing[record.round.protocol.scale.ordered], strict=True):
            if missed := [(-sign * gap, cases) for gap, cases in cells if sign * gap > 0]:
                shown.append((words, min(missed)[1]))
    by_number = {item.case.number: item.case for item in record.items}
    for words, (number, *_) in shown:
        case = by_number[number]
        fields = [
            *case_plot(results, case).parts,
            *case_plot(results, case, as_graded=True, only_changed=True).parts,
        ]
        caption = Text(phrase("Case {}: {}", number, words.lower()), BODY_WIDTH, 11, True, LEFT)
        for first in range(0, len(fields), _FIELDS_ACROSS):
            line = PlotRow(fields[first : first + _FIELDS_ACROSS])
            width = min(BODY_WIDTH, _FIELD_WIDTH * len(line.parts))
            captioned = Column([(caption, caption.height), (line, None)])
            rows.append(Strip([(captioned, width, 0.0)], _CASE_HEIGHT, ruled=False))
    rule = phrase("For {}: the first case of each kind. Cases are numbered at random.", model.name)
    return Block([title_strip("Example cases"), strip([Cell(rule)], [BODY_WIDTH], 10, ruled=False)], rows)


def _scale_block(protocol: Protocol) -> Block:
    rows, example_width = [], _EXAMPLE_SIDE * (1 + protocol.is_paired)
    for grade in protocol.scale.grades:
        widths = [_NAME_WIDTH, BODY_WIDTH - _NAME_WIDTH - example_width]
        words = strip([Cell(grade.name, strong=True), Cell(grade.definition)], widths)
        example = (ExamplePlot(grade, protocol), example_width, 0.0)
        rows.append(Strip([*words.parts, example], max(words.height, _EXAMPLE_SIDE)))
    return Block([title_strip(phrase("The scale: {}", protocol.scale.origin))], rows)
