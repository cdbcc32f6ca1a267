"""Moving an examination that was filed under the wrong patient or eye."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from vfdesk.clinic.importing.candidates import field_fingerprint
from vfdesk.clinic.importing.review import check_visit
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.safekeeping.other_eye import as_other_eye
from vfdesk.clinic.visits import recorded_age, years_between
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.screening import ScreeningTest
from vfdesk.library.library import Library
from vfdesk.library.moving import Move, graded_visits, move_examination
from vfdesk.library.records import (
    Chart,
    Examination,
    Patient,
    StoredAcuity,
    StoredField,
    StoredRnfl,
    StoredScan,
    StoredScreening,
)

_SAME_AGE_YEARS = 1.0  # ages are often stated in whole years
_MOST_LISTED = 10
_SIGNED = "Signed reports stay as they were signed: correct any that shows this examination."


@dataclass(frozen=True, slots=True, eq=False)
class MovePlan:
    move: Move
    patient: Patient
    exam: Examination  # as it will be
    consequences: tuple[str, ...]  # sentences, to read before moving


def only_match(
    library: Library, chart: Chart, eye: Eye | None, when: VisitTime | None, kind: str, number: int | None
) -> Examination:
    """What is left empty matches anything."""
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
            f"{len(found)} examinations match ({listed})", "Choose with --eye, --date, --kind or --number"
        )
    return next(exam for exam in chart.examinations if exam.key == found[0].key)


def plan_move(
    library: Library, chart: Chart, exam: Examination, patient_id: str, eye: Eye, only_label: bool = False
) -> MovePlan:
    """Changes nothing. Refuses a move after which the examination would mislead."""
    target = library.chart(library.patients.with_id(patient_id).key)
    old, new = (chart.patient.key, exam.eye), (target.patient.key, eye)
    if old == new:
        raise RefusalError("It is filed there already", "Choose another patient or the other eye")
    if chart.patient.demonstration:
        raise RefusalError("The demonstration's examination is of no patient", "Remove it instead")
    if _is_derived(exam):
        raise RefusalError("This test was synthesised from a field", "Move that field, which removes this")
    check_visit(target.patient, target.patient.identity, exam.when, chart.patient.simulated)
    moved = replace(exam, eye=eye)
    if eye is not exam.eye and (mirrored := as_other_eye(library, exam, only_label)):
        assert isinstance(moved, StoredField)
        moved = replace(moved, test=mirrored)
    age_years = recorded_age(target, eye, exam.when)
    if old[0] != new[0] and isinstance(moved, StoredField):
        moved = replace(
            moved, test=_field_at_age(moved.test, recorded_age(chart, exam.eye, exam.when), age_years)
        )
    elif (
        old[0] != new[0]
        and isinstance(moved, StoredScreening)
        and not _agree(moved.test.age_years, age_years)
    ):
        moved = replace(moved, test=replace(moved.test, age_years=age_years))
    rnfl = next((each.rnfl for each in chart.rnfl if each.key == exam.key), None)
    hanging = (_derived(chart, exam), rnfl, _graded(library, chart, exam), _lent_ages(chart, exam))
    move = Move(exam.key, old, new, _rewritten(moved), *hanging)
    signed = (_SIGNED,) if library.signed_reports.of(chart.patient.key) else ()
    return MovePlan(move, target.patient, moved, (*_consequences(chart, exam, moved, move), *signed))


def carry_out(library: Library, plan: MovePlan) -> str:
    """Says what was done."""
    moved = move_examination(library.database, plan.move)
    text = f"Moved to patient {plan.patient.identity.patient_id}, {plan.exam.eye.value}, {plan.exam.when}."
    if moved.estimates_followed or moved.estimates_withdrawn:
        text += (
            f" Estimates that followed: {moved.estimates_followed}; withdrawn: {moved.estimates_withdrawn}."
        )
    return text


def _agree(one_years: float | None, other_years: float | None) -> bool:
    if one_years is None or other_years is None:
        return False
    return abs(one_years - other_years) <= _SAME_AGE_YEARS


def _field_at_age(test: FieldTest, old_years: float | None, new_years: float | None) -> FieldTest:
    """The device's analysis is for the age that it was told, so it stays only if that age was right."""
    if _agree(test.age_years or old_years, new_years):
        return test
    if test.field is None:
        raise RefusalError(
            "This test has only indices, computed for an age that is not known to be this patient's",
            "Give the patient's birth date, or correct it on the perimeter and export the test again",
        )
    return replace(test, age_years=new_years, normal_db=None, device_figures=None)


def _rewritten(moved: Examination) -> tuple[FieldTest | ScreeningTest, str] | None:
    if isinstance(moved, StoredField):
        return moved.test, field_fingerprint(moved.test)
    return (moved.test, moved.test.fingerprint) if isinstance(moved, StoredScreening) else None


def _is_derived(exam: Examination) -> bool:
    return isinstance(exam, StoredScreening) and exam.test.synthesised and not exam.source.place


def _derived(chart: Chart, exam: Examination) -> tuple[int, ...]:
    """A synthesised test does not name its field, so all those of the field's visit count."""
    visit = [each for each in chart.screenings if (each.eye, each.when) == (exam.eye, exam.when)]
    return tuple(each.key for each in visit if _is_derived(each) and isinstance(exam, StoredField))


def _graded(library: Library, chart: Chart, exam: Examination) -> tuple[int, ...]:
    """An item names only its visit, and joins what was done within three months of that."""
    if isinstance(exam, StoredScreening | StoredAcuity):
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
    if moved.eye is not exam.eye and isinstance(exam, StoredField | StoredScreening):
        if _same_points(exam, moved):
            yield "Each value keeps its nasal or temporal place, so the plot is mirrored."
        else:
            yield "Each value stays where the device printed it."
    if moved.eye is not exam.eye and isinstance(exam, StoredRnfl | StoredScan) and move.rnfl:
        yield "Each quadrant keeps its name: temporal stays temporal."
    if isinstance(exam, StoredField | StoredScreening) and isinstance(moved, StoredField | StoredScreening):
        if (age_years := moved.test.age_years) != exam.test.age_years:
            yield f"The age at the test becomes {'unknown' if age_years is None else int(age_years)}."
            if isinstance(exam, StoredScreening):
                yield "If the device chose its stimuli for the other age, remove the test instead."
    elif not isinstance(exam, StoredAcuity):
        yield "Estimates of the wrong eye, or from the old chart, are withdrawn. New ones are made."
    if _has_analysis(exam) and not _has_analysis(moved):
        yield "The device's own analysis is dropped: it is not known to be for this age and eye."
    if exam.key in chart.baselines.values():
        yield "The series that started at this test starts at its first again."
    if move.derived:
        yield "The screening test that was synthesised at this visit is removed."
    if move.graded:
        yield "This visit's grading items stay in their rounds as graded, but no longer under this patient."
    if (exam.eye, exam.when) in chart.histories:
        yield "The visit's history stays where it is."


def _same_points(exam: Examination, moved: Examination) -> bool:
    if isinstance(exam, StoredField) and isinstance(moved, StoredField):
        return exam.test.field is moved.test.field
    return True


def _has_analysis(exam: Examination) -> bool:
    return isinstance(exam, StoredField) and bool(exam.test.device_figures or exam.test.normal_db is not None)
