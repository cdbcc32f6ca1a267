"""Moving an examination that was filed under the wrong patient, eye or date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vfdesk.clinic.importing.review import check_visit
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.visits import recorded_age, years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Side, VisitTime
from vfdesk.library.kinds.table import content_of, kind_of_exam, with_content
from vfdesk.library.library import Library
from vfdesk.library.moving import Move, graded_visits, move_examination
from vfdesk.library.records import (
    Chart,
    Content,
    Examination,
    Filed,
    Patient,
    StoredField,
    StoredPrintout,
    StoredScreening,
)
from vfdesk.phrases import phrase
from vfdesk.safekeeping.clinic.other_eye import as_other_eye

_MOST_LISTED = 10
_SIGNED = "Signed reports stay as they were signed: correct any that shows this examination."


@dataclass(frozen=True, slots=True, eq=False)
class MovePlan:
    move: Move
    patient: Patient
    exam: Filed  # as it will be
    consequences: tuple[str, ...]  # sentences, to read before moving


def only_match(
    library: Library, chart: Chart, eye: Eye | None, when: VisitTime | None, kind: str, number: int | None
) -> Filed:
    """Finds the one examination that matches, or refuses. A criterion that is empty matches anything."""
    found = [
        filing
        for filing in library.examinations.filings(chart.patient.key)
        if eye in (None, filing.eye) and kind.lower() in ("", filing.kind) and number in (None, filing.key)
        if when is None or str(when) == str(filing.when)
    ]
    if not found:
        raise RefusalError("This patient has no such examination", "See `vfdesk list` for theirs")
    if found[1:]:
        listed = "; ".join(
            f"number {f.key}: {f.kind}, {f.eye.value}, {f.when}, {f.source.name} {f.source.place}".strip()
            for f in found[:_MOST_LISTED]
        )
        raise RefusalError(
            phrase("{} examinations match ({})", len(found), listed),
            "Choose with --eye, --date, --kind or --number",
        )
    return next(exam for exam in chart.filed if exam.key == found[0].key)


def plan_move(
    library: Library,
    chart: Chart,
    exam: Filed,
    patient_id: str,
    eye: Side,
    only_label: bool = False,
    when: VisitTime | None = None,
) -> MovePlan:
    """Works out what a move would do, and changes nothing. Refuses one after which it would mislead."""
    target = library.chart(library.patients.with_id(patient_id).key)
    old, new = (chart.patient.key, exam.eye), (target.patient.key, eye)
    when = None if when is None or str(when) == str(exam.when) else when
    if old == new and when is None:
        raise RefusalError("It is filed there already", "Choose another patient, eye or date")
    if chart.patient.demonstration:
        raise RefusalError("The demonstration's examination is of no patient", "Remove it instead")
    if not isinstance(exam, StoredPrintout) and _is_derived(exam):
        raise RefusalError("This test was synthesised from a field", "Move that field, which removes this")
    check_visit(target.patient, target.patient.identity, when or exam.when, chart.patient.simulated)
    kind = kind_of_exam(exam)
    if isinstance(exam, StoredPrintout):  # nothing rests on it
        notes = tuple(kind.move_notes(exam.facts, exam.facts, eye is not exam.eye))
        move = Move(exam.key, old, new, None, (), None, (), {}, when)
        return MovePlan(move, target.patient, replace(exam, eye=eye, when=when or exam.when), notes)
    assert isinstance(eye, Eye)
    content = content_of(exam) if eye is exam.eye else as_other_eye(library, exam, only_label)
    if old[0] != new[0] or when:
        others = replace(target, fields=tuple(each for each in target.fields if each.key != exam.key))
        ages_years = recorded_age(chart, exam.eye, exam.when), recorded_age(others, eye, when or exam.when)
        if old[0] != new[0] or ages_years[1] is not None:
            content = kind.for_other_patient(content, *ages_years)
    moved = replace(with_content(exam, content), eye=eye, when=when or exam.when)
    rnfl = next((each.rnfl for each in chart.rnfl if each.key == exam.key), None)
    hanging = (_derived(chart, exam), rnfl, _graded(library, chart, exam), _lent_ages(chart, exam))
    move = Move(exam.key, old, new, _rewritten(moved), *hanging, when)
    signed = (_SIGNED,) if library.signed_reports.of(chart.patient.key) else ()
    return MovePlan(move, target.patient, moved, (*_consequences(chart, exam, moved, move), *signed))


def plan_moves(
    library: Library,
    chart: Chart,
    exams: Sequence[Filed],
    patient_id: str,
    eye: Eye | None,
    only_label: bool,
    when: VisitTime | None,
) -> list[MovePlan]:
    """Plans moves for those not filed there already. An `eye` or `when` of None keeps each one's own."""
    stays = patient_id == chart.patient.identity.patient_id
    return [
        plan_move(library, chart, exam, patient_id, eye or exam.eye, only_label, when)
        for exam in exams
        if not (stays and eye in (None, exam.eye) and str(when or exam.when) == str(exam.when))
    ]


def carry_out_all(library: Library, plans: Sequence[MovePlan]) -> str:
    """Carries out all the moves or none, and says what was done."""
    with library.as_one_change():
        texts = [carry_out(library, plan) for plan in plans]
    return f"Corrected {len(texts)} examinations." if texts[1:] else texts[0]


def carry_out(library: Library, plan: MovePlan) -> str:
    """Carries out a move, and says what was done."""
    moved = move_examination(library.database, plan.move)
    text = f"Moved to patient {plan.patient.identity.patient_id}, {plan.exam.eye.value}, {plan.exam.when}."
    if moved.estimates_followed or moved.estimates_withdrawn:
        text += (
            f" Estimates that followed: {moved.estimates_followed}; withdrawn: {moved.estimates_withdrawn}."
        )
    return text


def _rewritten(moved: Examination) -> tuple[Content, str] | None:
    content = content_of(moved)
    return (content, content.fingerprint) if kind_of_exam(moved).is_perimetry else None


def _is_derived(exam: Examination) -> bool:
    return isinstance(exam, StoredScreening) and exam.test.synthesised and not exam.source.place


def _derived(chart: Chart, exam: Examination) -> tuple[int, ...]:
    """Finds the screening tests synthesised from a field. They do not name it, so the whole visit's count."""
    visit = [each for each in chart.screenings if (each.eye, each.when) == (exam.eye, exam.when)]
    return tuple(each.key for each in visit if _is_derived(each) and isinstance(exam, StoredField))


def _graded(library: Library, chart: Chart, exam: Examination) -> tuple[int, ...]:
    """Finds the grading items that may show an examination.

    An item names only its visit, and includes what was done within three months of it.
    """
    if not kind_of_exam(exam).feeds_estimates:
        return ()
    visits = graded_visits(library.database, chart.patient.key, exam.eye)
    gaps = {item: years_between(when, exam.when) for item, when in visits.items()}
    return tuple(item for item, gap in gaps.items() if gap is not None and abs(gap) <= SAME_VISIT_YEARS)


def _lent_ages(chart: Chart, exam: Examination) -> dict[int, float]:
    without = replace(chart, fields=tuple(field for field in chart.fields if field.key != exam.key))
    return {
        other.key: age_years
        for other in without.examinations
        if (age_years := recorded_age(chart, other.eye, other.when)) is not None
        and age_years != recorded_age(without, other.eye, other.when)
    }


def _consequences(chart: Chart, exam: Examination, moved: Examination, move: Move) -> Iterator[str]:
    kind = kind_of_exam(exam)
    yield from kind.move_notes(content_of(exam), content_of(moved), moved.eye is not exam.eye)
    if kind.feeds_estimates and not kind.is_perimetry:
        yield "Estimates of the wrong eye, or from the old chart, are withdrawn. New ones are made."
    if exam.key in chart.baselines.values():
        yield "The series that started at this test starts at its first again."
    if move.derived:
        yield "The screening test that was synthesised at this visit is removed."
    if move.graded:
        yield "This visit's grading items stay in their rounds as graded, but no longer under this patient."
    if (exam.eye, exam.when) in chart.histories:
        yield "The visit's history stays where it is."
