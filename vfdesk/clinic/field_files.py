"""Analysis and follow-up of fields straight from files, with no library."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vfdesk.clinic.analysis import LentNormals, analyse_tests
from vfdesk.clinic.lending import lent_normals
from vfdesk.errors import RefusalError
from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Rejected
from vfdesk.formats.detect import Found, read_file
from vfdesk.perimetry.norms import Norms


@dataclass(frozen=True, slots=True, eq=False)
class AnalysedCase:
    case_id: str
    person: Hashable  # equal for one person's cases, also where a file has names and no IDs
    place: str
    eye: Eye | None  # None only in a summary
    when: VisitTime | None
    analysed: AnalysedTest


def analyse_file(path: Path, clinic_norms: Sequence[Norms] = ()) -> list[AnalysedCase | Rejected]:
    """In the file's order."""
    try:
        found = [_field_or_rejected(item, path.name) for item in read_file(path)]
    except RefusalError as refusal:
        return [Rejected(path.name, "", str(refusal))]
    readings = [item for item in found if not isinstance(item, Rejected)]
    tests = [reading.content for reading in readings if isinstance(reading.content, FieldTest)]
    whose = [(_person(reading.identity), reading.eye, reading.when) for reading in readings]
    analysed = zip(whose, analyse_tests(tests, clinic_norms, _loans(tests, whose)), strict=True)
    cases: list[AnalysedCase | Rejected] = []
    for item in found:
        if isinstance(item, Rejected):
            cases.append(item)
        else:
            (person, eye, when), result = next(analysed)
            cases.append(
                AnalysedCase(item.identity.patient_id or path.name, person, item.place, eye, when, result)
            )
    return cases


def _field_or_rejected(item: Found, file_name: str) -> Found:
    if isinstance(item, Rejected):
        return item if item.case_id else Rejected(file_name, item.place, item.message)
    if not isinstance(item.content, FieldTest):
        refusal = RefusalError("it holds no measured field", "To estimate one from it, use vfdesk predict")
    elif item.eye is None and item.content.field:
        refusal = RefusalError("the eye is not given", "State OD or OS")
    else:
        return item
    message = f"{item.place.capitalize() or file_name}: {refusal}"
    return Rejected(item.identity.patient_id or file_name, item.place, message)


def _person(identity: Identity) -> Hashable:
    return identity.patient_id or (identity if identity.name else None)


def _loans(
    tests: Sequence[FieldTest], whose: Sequence[tuple[Hashable, Eye | None, VisitTime | None]]
) -> list[LentNormals | None] | None:
    lenders = defaultdict(list)
    for test, (person, eye, when) in zip(tests, whose, strict=True):
        if test.normal_db is not None and person and when:
            lenders[person, eye].append((when, test))
    if not lenders:
        return None
    return [
        lent_normals(test.field, when, lenders[person, eye]) if when and test.normal_db is None else None
        for test, (person, eye, when) in zip(tests, whose, strict=True)
    ]
