"""Analyses fields straight from files, with no library."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from vfdesk.clinic.analysis import BorrowedNormals, analyse_tests, borrowed_normals
from vfdesk.errors import RefusalError
from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.identity_match import differences
from vfdesk.exams.printout import Printout
from vfdesk.exams.reading import Reading, Rejected, case_id_of
from vfdesk.formats.detect import Found, read_file
from vfdesk.formats.perimeters import age_on
from vfdesk.perimetry.norms import Norms
from vfdesk.phrases import phrase

Test = Reading[FieldTest]


@dataclass(frozen=True, slots=True, eq=False)
class AnalysedCase:
    case_id: str
    identity: Identity
    place: str
    eye: Eye | None  # None only in a summary
    when: VisitTime | None
    analysed: AnalysedTest
    simulated: bool


def analyse_file(
    path: Path, clinic_norms: Sequence[Norms] = (), *, from_thresholds: bool = False
) -> list[AnalysedCase | Rejected]:
    """Gives each test's analysis or refusal, in the file's order."""
    name = path.name
    try:
        items = read_file(path)
        if items[1:]:  # a printout's tags hold a summary
            items = [
                each for each in items if isinstance(each, Rejected) or not isinstance(each.content, Printout)
            ]
        found = [_test_or_rejected(item, name) for item in items]
    except RefusalError as refusal:
        return [Rejected(name, "", str(refusal))]
    tests = [item for item in found if isinstance(item, Reading)]
    contents = [test.content for test in tests]
    results = analyse_tests(contents, clinic_norms, _borrowed(tests), _known_ages_years(tests))
    analysed = (each.computed if from_thresholds and each.computed else each for each in results)
    return [
        AnalysedCase(
            case_id_of(item, name),
            item.identity,
            item.place,
            item.eye,
            item.when,
            next(analysed),
            item.simulated,
        )
        if isinstance(item, Reading)
        else item
        for item in found
    ]


def person_of(identity: Identity) -> Hashable:
    """A key that is equal for one person's tests, also where a file has names and no IDs."""
    return identity.patient_id or (identity if identity.name else None)


def _test_or_rejected(item: Found, file_name: str) -> Test | Rejected:
    if isinstance(item, Rejected):
        return replace(item, case_id=case_id_of(item, file_name))
    if isinstance(item.content, Printout):
        refusal = RefusalError("its values count only once confirmed", "Import it, and open it in the window")
    elif not isinstance(item.content, FieldTest):
        refusal = RefusalError("it holds no measured field", "To estimate one from it, use vfdesk predict")
    elif item.eye is None and item.content.field:
        refusal = RefusalError("the eye is not given", "State OD or OS")
    else:
        return cast(Test, item)
    message = phrase("{}: {}", item.place.capitalize() or file_name, refusal)
    return Rejected(case_id_of(item, file_name), item.place, message)


class _SameEye:
    """Finds, among `givers`, the tests of the same person and eye as a test, each with its time."""

    def __init__(self, givers: Sequence[Test]) -> None:
        self._givers = defaultdict(list)
        for test in givers:
            if person := person_of(test.identity):
                self._givers[person, test.eye].append(test)

    def __call__(self, test: Test) -> list[tuple[VisitTime, FieldTest]]:
        givers = self._givers.get((person_of(test.identity), test.eye), ())
        return [(g.when, g.content) for g in givers if g.when and not differences(g.identity, test.identity)]


def _borrowed(tests: Sequence[Test]) -> list[BorrowedNormals | None] | None:
    if not (lenders := [test for test in tests if test.content.normal_db is not None]):
        return None
    same_eye = _SameEye(lenders)
    return [
        borrowed_normals(test.content.field, test.when, same_eye(test))
        if test.when and test.content.normal_db is None
        else None
        for test in tests
    ]


def _known_ages_years(tests: Sequence[Test]) -> list[float | None]:
    """Each test's age from the birth date, else from the eye's other tests: tables often give it once."""
    ages_years = [age_on(test.when.date, test.identity.birth_date) if test.when else None for test in tests]
    if gaps := [place for place, test in enumerate(tests) if test.content.age_years is None]:
        same_eye = _SameEye([test for test in tests if test.content.age_years is not None])
        for place in gaps:
            ages_years[place] = _counted_age_years(tests[place].when, same_eye(tests[place]))
    return ages_years


def _counted_age_years(when: VisitTime | None, others: Sequence[tuple[VisitTime, FieldTest]]) -> float | None:
    offers = [
        (when.axis_years - then.axis_years, test.age_years)
        for then, test in others
        if when and test.age_years is not None and (then.date is None) == (when.date is None)
    ]
    return round(sum(min(offers, key=lambda offer: abs(offer[0]))), 2) if offers else None
