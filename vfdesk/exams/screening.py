"""A screening test of 28 seen or missed points, and what models make of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from vfdesk.exams.estimate import ModelStamp
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR, MIN_TESTS, MIN_YEARS

FAST_VFI_PER_YEAR = -1.8
SLOPE_RULE = (
    f"A slope is the least-squares line through {MIN_TESTS} or more fields over {MIN_YEARS:g} years or more, "
    "up to the screening test, significant or not. "
    f"Fast is below {FAST_DB_PER_YEAR:g} dB a year for MD, and {FAST_VFI_PER_YEAR:g}% a year for VFI."
).replace(" -", " −")


@dataclass(frozen=True, slots=True, eq=False)
class ScreeningTest:
    seen: Flags  # on `SCREENING_GRID`, in right-eye form
    age_years: float | None = None
    synthesised: bool = False  # computed from a measured field: the patient never took it

    @property
    def missed(self) -> int:
        return int((~self.seen).sum())

    @property
    def label(self) -> str:
        return "synthesised screening test" if self.synthesised else "screening test"

    @property
    def summary(self) -> str:
        return f"{self.label}, {self.missed} of {len(self.seen)} points missed"


@dataclass(frozen=True, slots=True)
class Estimated:
    """A value with its 90% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, eq=False)
class ScreeningEstimate:
    """One model's: of the present field, or of how the field has been changing."""

    values: Mapping[str, Estimated]  # md, psd and vfi; or md_slope and vfi_slope
    chances: Mapping[str, float]  # hemifield_outside; or md_fast and vfi_fast
    td_levels: Floats | None  # on the 24-2, as `norms.levels_percent`
    pd_levels: Floats | None  # None also where the estimated MD is too low for them to mean anything
    model: ModelStamp
