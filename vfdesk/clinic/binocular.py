"""The two eyes' tests that make a visit's binocular field."""

from dataclasses import dataclass

from vfdesk.clinic.visits import within
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.perimetry.binocular import binocular_field
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2
from vfdesk.perimetry.norms import analysed_field

_APART_YEARS = 1.0


@dataclass(frozen=True, slots=True, eq=False)
class Binocular:
    field: Field
    eyes: dict[Eye, tuple[VisitTime, Field]]


def binocular_at(chart: Chart, when: VisitTime) -> Binocular:
    """Merges the two eyes' tests of one kind that are nearest to the visit. A 10-2 is the last choice."""
    right, left = (
        [
            (gap_years, stored.when, analysed_field(stored.test.field))
            for stored, gap_years in within(chart.fields, eye, when, float("inf")).items()
            if stored.test.field
        ]
        for eye in Eye
    )
    pairs = [
        (one, other)
        for one in right
        for other in left
        if one[2].same_kind(other[2]) and abs(one[1].axis_years - other[1].axis_years) <= _APART_YEARS
    ]
    if not pairs:
        raise RefusalError(
            "A binocular field needs a test of each eye, of one kind and within a year",
            "Import the other eye's, or take one back that was left out",
        )
    one, other = min(pairs, key=lambda pair: (pair[0][2].grid is GRID_10_2, pair[0][0] + pair[1][0]))
    return Binocular(binocular_field(one[2], other[2]), {Eye.RIGHT: one[1:], Eye.LEFT: other[1:]})
