"""An Octopus file's normal values depend only on the pattern and the age, so they serve for a while."""

from collections.abc import Iterable

from vfdesk.clinic.analysis import LentNormals
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import VisitTime
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase

# Normal values fall by under 0.1 dB a year, so the error stays below 0.2 dB.
MAX_GAP_YEARS = 2.0


def lent_normals(
    field: Field | None,
    when: VisitTime,
    same_eye: Iterable[tuple[VisitTime, FieldTest]],
    years_ahead: float = 0.0,
) -> LentNormals | None:
    """From the eye's test of that kind that is nearest in time, if it is near enough."""
    offers = [
        (
            abs(then.axis_years - when.axis_years - years_ahead),
            LentNormals(test.normal_db, phrase("the test of {}", then)),
        )
        for then, test in same_eye
        if test.normal_db is not None
        and field is not None
        and (test.grid, test.scale) == (field.grid, field.scale)
        and (then.date is None) == (when.date is None)
    ]
    gap_years, nearest = min(offers, key=lambda offer: offer[0], default=(0.0, None))
    return nearest if gap_years <= MAX_GAP_YEARS else None
