"""What people say in a report: the grades of the signer and of rounds, the comment and the signature."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from vfdesk.clinic.patient_grades import PatientGrade
from vfdesk.estimates.reports.reported_eyes import ReportedEye, reported_eyes
from vfdesk.library.signed_reports import Signature, SignedReport
from vfdesk.paper.pages import BODY_HEIGHT, BODY_WIDTH, Page
from vfdesk.paper.scope import ReportScope
from vfdesk.paper.text_flow import Text
from vfdesk.phrases import joined, phrase
from vfdesk.plots.arrangement import GAP, Column
from vfdesk.plots.text import LEFT
from vfdesk.plots.translation import Verbatim, translated
from vfdesk.reports.choices import SCALE, ReportChoices

ROUNDS = "Rounds"  # a section of the summary

_SPACE_ABOVE_HEADING = 8
_ROOM_UNDER_HEADING = 70  # or it starts the next page


def summary_pages(
    scope: ReportScope, choices: ReportChoices, signature: Signature | None, corrects: SignedReport | None
) -> list[Page]:
    """Makes the summary, which has no pages if nobody has said or signed anything."""
    texts = [*_correction(signature, corrects), *_own_grades(scope, choices)]
    if choices.includes(ROUNDS):
        texts += _round_grades(scope)
    if choices.comment:
        texts += [_heading("Comment"), Text(choices.comment, BODY_WIDTH)]
    if signature:
        signed = phrase(
            "{}. Signed on {}, in the account {}.", signature.edition, signature.time, signature.user_name
        )
        texts += [_heading("Signed by"), _line(Verbatim(signature.signer), size=13, bold=True), _line(signed)]
    elif (choices.grades or choices.comment or corrects) and not scope.privacy.hides_identity:
        texts.append(_heading("Not signed"))
    return _flowed("Summary", texts)


def _round_grades(scope: ReportScope) -> Iterator[Text]:
    for name, same_round in groupby(scope.round_grades, lambda grade: grade.round_name):
        grades = list(same_round)
        unmasked = (
            "" if scope.privacy.hides_identity else phrase(" Unmasked on {:%Y-%m-%d}.", grades[0].unmasked_at)
        )
        yield _heading(phrase("Final grades of masked grading: {}", name))
        yield from map(_round_grade, grades)
        yield _line(phrase("Scale: {}.{}", grades[0].scale, unmasked), size=10)


def _round_grade(grade: PatientGrade) -> Text:
    where = joined(" · ", (str(part) for part in (grade.eye.value, grade.when, grade.subject) if part))
    tag = "" if grade.is_measured else " · ESTIMATE"
    return _line(
        phrase("{}: {} ({}){}", where, grade.grade, grade.basis, tag), estimated=not grade.is_measured
    )


def _correction(signature: Signature | None, corrects: SignedReport | None) -> Iterator[Text]:
    if corrects:
        earlier = corrects.signature
        yield _heading("Correction")
        yield _line(
            phrase(
                "This replaces {}, signed on {} by {}", earlier.edition.lower(), earlier.time, earlier.signer
            )
        )
        yield _line(phrase("SHA-256 of the replaced file: {}", corrects.checksum), size=10)
        if signature:
            yield _line(Verbatim(phrase("{}: {}", translated("Reason"), signature.reason)))


def _own_grades(scope: ReportScope, choices: ReportChoices) -> Iterator[Text]:
    graded = [eye for eye in reported_eyes(scope) if eye.visit.eye in choices.grades]
    if graded:
        yield _heading("Grades")
        for eye in graded:
            grade = SCALE.grades[SCALE.names.index(choices.grades[eye.visit.eye])]
            basis, estimated = _basis(eye)
            yield _line(
                phrase("{}: {}{}", eye.visit.eye.label, grade.name, basis), bold=True, estimated=estimated
            )
            yield _line(grade.definition, size=11)
        yield _line(
            phrase("A clinician's own judgement, not masked. Scale: {} ({}).", SCALE.name, SCALE.origin),
            size=10,
        )


def _basis(eye: ReportedEye) -> tuple[str, bool]:
    """Says what a grade rests on and whether that is an estimate, so it cannot pass for a real test's."""
    if eye.visit.field:
        return phrase(" · measured field of {}", eye.visit.field.when), False
    if eye.result:
        return phrase(" · ESTIMATE of {}; the eye has no measured field", eye.result.when), True
    return " · the eye has no measured field", False


def _heading(text: str) -> Text:
    return _line(text, size=14, bold=True)


def _line(text: str, size: float = 12, bold: bool = False, estimated: bool = False) -> Text:
    return Text(translated(text), BODY_WIDTH, size, bold, LEFT, estimated)


def _flowed(title: str, texts: Iterable[Text]) -> list[Page]:
    sheets: list[list[tuple[Text | None, float]]] = [[]]

    def room() -> float:
        return BODY_HEIGHT - sum(height + GAP for _, height in sheets[-1])

    for text in texts:
        if text.size == _heading("").size:
            sheets[-1].append((None, _SPACE_ABOVE_HEADING))
            if room() < _ROOM_UNDER_HEADING:
                sheets.append([])
        for place, part in enumerate(text.split(room(), BODY_HEIGHT)):
            if place:
                sheets.append([])
            if part.lines:
                sheets[-1].append((part, part.height))
    return [
        Page(phrase("{}, continued", title) if place else title, Column(sheet))
        for place, sheet in enumerate(sheets)
        if sheet
    ]
