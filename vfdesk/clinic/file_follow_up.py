"""The series in a file of many patients' tests."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from vfdesk.clinic.field_files import AnalysedCase, analyse_file
from vfdesk.clinic.follow_up import Visit, follow_visits
from vfdesk.exams.reading import Rejected
from vfdesk.exams.series import FollowedSeries
from vfdesk.perimetry.norms import Norms


@dataclass(frozen=True, slots=True, eq=False)
class FollowedCase:
    case_id: str
    series: FollowedSeries


def follow_file(path: Path, clinic_norms: Sequence[Norms] = ()) -> list[FollowedCase | Rejected]:
    """Each series stands where its first row does, and each refused row in its own place."""
    results: dict[int, FollowedCase | Rejected] = {}
    people: dict[Hashable, list[Visit]] = defaultdict(list)
    refused_places = defaultdict(list)
    cases = analyse_file(path, clinic_norms)
    for place, case in enumerate(cases):
        visit = case if isinstance(case, Rejected) else _visit(place, case, people[case.person])
        if isinstance(visit, Rejected):
            results[place] = visit
            refused_places[visit.case_id].append(visit.place)
        elif isinstance(case, AnalysedCase):
            people[case.person].append(visit)
    for series in chain.from_iterable(map(follow_visits, people.values())):
        first = min(visit.key for visit in series.visits)
        case_id = cases[first].case_id
        if places := refused_places[case_id]:
            note = f"Refused, and so missing from this id's series: {', '.join(places)}."
            series = replace(series, notes=(*series.notes, note))
        results[first] = FollowedCase(case_id, series)
    return [results[place] for place in sorted(results)]


def _visit(place: int, case: AnalysedCase, earlier: Sequence[Visit]) -> Visit | Rejected:
    if case.eye is None:
        cause = "the eye is not given. State OD or OS"
    elif case.when is None:
        cause = "it has no time. Give a date, or years since the eye's first test"
    elif any(_repeats(case, visit) for visit in earlier):
        cause = "it repeats an earlier test, and would count twice. Delete one of the two"
    else:
        return Visit(place, case.eye, case.when, case.analysed)
    return Rejected(case.case_id, case.place, f"{case.place.capitalize() or case.case_id}: {cause}.")


def _repeats(case: AnalysedCase, visit: Visit) -> bool:
    if case.eye is not visit.eye or case.when != visit.when:
        return False
    new, old = case.analysed.test.field, visit.analysed.test.field
    return bool(new and old and np.array_equal(new.db, old.db, equal_nan=True))
