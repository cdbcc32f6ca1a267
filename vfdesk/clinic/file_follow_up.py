"""The series in a file of many patients' tests."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vfdesk.clinic.field_files import AnalysedCase, analyse_file, person_of
from vfdesk.clinic.follow_up import Visit, build_series
from vfdesk.exams.field_test import LeftOutReason
from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import differences, merged
from vfdesk.exams.reading import Rejected
from vfdesk.exams.series import FieldSeries
from vfdesk.perimetry.norms import Norms
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True, eq=False)
class SeriesCase:
    case_id: str
    identity: Identity
    series: FieldSeries
    simulated: bool


@dataclass(slots=True)
class _Person:
    identity: Identity
    visits: dict[Hashable, Visit]  # keyed by `_mark`, which a repeated row shares
    simulated: bool = False


def series_in_file(path: Path, clinic_norms: Sequence[Norms] = ()) -> list[SeriesCase | Rejected]:
    """Gives each series at the place of its first row, and each refused row in its own place."""
    cases = analyse_file(path, clinic_norms)
    people, refused = _sort_out(cases)
    refused_places = defaultdict(list)
    for row in refused.values():
        refused_places[row.case_id].append(row.place)
    results = dict[int, SeriesCase | Rejected](refused)
    for person in people:
        for series in build_series(list(person.visits.values())):
            first = min(visit.key for visit in series.visits)
            case_id = cases[first].case_id
            if places := refused_places[case_id]:
                note = phrase("Refused, and so missing from this id's series: {}.", ", ".join(places))
                series = replace(series, notes=(*series.notes, note))
            results[first] = SeriesCase(case_id, person.identity, series, person.simulated)
    return [results[place] for place in sorted(results)]


def _sort_out(cases: Sequence[AnalysedCase | Rejected]) -> tuple[list[_Person], dict[int, Rejected]]:
    people: dict[Hashable, _Person] = {}
    refused = {}
    any_named = any(isinstance(case, AnalysedCase) and person_of(case.identity) for case in cases)
    for place, case in enumerate(cases):
        if isinstance(case, Rejected):
            refused[place] = case
            continue
        person = people.setdefault(person_of(case.identity), _Person(case.identity, {}))
        if cause := _fault(case, person, any_named):
            message = phrase("{}: {}.", case.place.capitalize() or case.case_id, cause)
            refused[place] = Rejected(case.case_id, case.place, message)
        else:
            assert case.eye and case.when
            person.identity = merged(person.identity, case.identity)
            person.simulated |= case.simulated
            reason = LeftOutReason.FALSE_POSITIVES if case.analysed.test.is_unreliable else None
            visit = Visit(place, case.eye, case.when, case.analysed, bool(reason), reason=reason)
            person.visits[_mark(case)] = visit
    return list(people.values()), refused


def _fault(case: AnalysedCase, person: _Person, any_named: bool) -> str:
    if any_named and not person_of(case.identity):
        return "the id is not given, though other tests have one. Say whose test it is"
    if disputed := differences(person.identity, case.identity):
        return phrase(
            "an earlier test with this id has another {}. Check whose test it is", " and ".join(disputed)
        )
    if case.eye is None:
        return "the eye is not given. State OD or OS"
    if case.when is None:
        return "it has no time. Give a date, or years since the eye's first test"
    if _mark(case) in person.visits:
        return "it repeats an earlier test, and would count twice. Delete one of the two"
    return ""


def _mark(case: AnalysedCase) -> Hashable:
    field = case.analysed.test.field
    return case.eye, case.when, field.db.tobytes() if field else case
