"""A screening test of 28 seen or missed points, and what models make of it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import ModelStamp
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR, MIN_TESTS, MIN_YEARS
from vfdesk.perimetry.screening import YOUNGEST_YEARS, as_complete_24_2, synthesised_answers
from vfdesk.phrases import phrase

FAST_VFI_PER_YEAR = -1.8
SLOPE_RULE = phrase(
    "A slope is the least-squares line through {} or more fields over {:g} years or more, up to the "
    "screening test, significant or not. Fast is below −{:g} dB a year for MD, and −{:g}% a year for VFI.",
    MIN_TESTS,
    MIN_YEARS,
    -FAST_DB_PER_YEAR,
    -FAST_VFI_PER_YEAR,
)


@dataclass(frozen=True, slots=True, eq=False)
class ScreeningTest:
    seen: Flags  # on `SCREENING_GRID`, in right-eye form
    age_years: float | None = None
    synthesised: bool = False  # computed from a measured field: the patient never took it

    @property
    def missed(self) -> int:
        return int((~self.seen).sum())

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.seen.tolist()} {self.synthesised}".encode()).hexdigest()

    @property
    def label(self) -> str:
        return "synthesised screening test" if self.synthesised else "screening test"

    @property
    def summary(self) -> str:
        return phrase("{}, {} of {} points missed", self.label, self.missed, len(self.seen))


def synthesised_test(measured: Field | None, age_years: float | None) -> ScreeningTest:
    if (complete := as_complete_24_2(measured)) is None:
        raise RefusalError(
            "A screening test can be synthesised only from a complete Humphrey 24-2 or 30-2",
            "Use such a field",
        )
    if age_years is None:
        raise RefusalError("The stimuli depend on the age, which is missing", "Give it, or the date of birth")
    if age_years < YOUNGEST_YEARS:
        raise RefusalError(
            phrase(
                "The age is {:g}, and the screening test has no stimuli under {:g} years",
                age_years,
                YOUNGEST_YEARS,
            ),
            "Check the age",
        )
    return ScreeningTest(synthesised_answers(complete, age_years), age_years, synthesised=True)


@dataclass(frozen=True, slots=True)
class Estimated:
    """A value with its 90% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, eq=False)
class ScreeningEstimate:
    """One model's estimate, either of the present field or of how the field has been changing."""

    values: Mapping[str, Estimated]  # md, psd and vfi; or md_slope and vfi_slope
    chances: Mapping[str, float]  # hemifield_outside; or md_fast and vfi_fast
    td_levels: Floats | None  # on the 24-2, as `norms.levels_percent`
    pd_levels: Floats | None  # None also where the estimated MD is too low for them to mean anything
    model: ModelStamp
    by_count: frozenset[
        str
    ]  # the values, chances and maps (td, pd) from the count's look-up, not the network
    beyond_range: bool  # so little was seen that only the intervals mean anything


@dataclass(frozen=True, slots=True, eq=False)
class ScreeningResult:
    test: ScreeningTest
    present: ScreeningEstimate
    past: ScreeningEstimate
    archetype_shares: Floats
    notes: tuple[str, ...]  # sentences that go wherever the estimates go


@dataclass(frozen=True, slots=True, eq=False)
class Archetype:
    name: str
    missed: Floats  # at each point, from 0 to 1
    # In dB a year, for tests with more than an even share of this archetype. None if the cohort was unclear.
    later_md_slope: float | None
    later_difference: Estimated | None  # from the other tests, with its 95% interval


@dataclass(frozen=True, slots=True, eq=False)
class ScreeningExplanation:
    flip_changes: Mapping[str, Floats]  # for each quantity, how far the other answer at a point would move it
    slope_importance_percent: Floats  # of each point, over the model's whole cohort
    archetypes: tuple[Archetype, ...]
    cohort_xy: Floats  # on the t-SNE map
    cohort_md_db: Floats
    own_xy: Floats


@dataclass(frozen=True, slots=True, eq=False)
class NearestMeasuredField:
    """The eye's nearest 24-2, and its slopes up to the screening test where it has enough fields."""

    when: VisitTime
    distance: str  # from the screening test, in words
    analysis: FieldAnalysis
    slopes: Mapping[str, float]


@dataclass(frozen=True, slots=True, eq=False)
class ScreenedVisit:
    eye: Eye
    when: VisitTime
    left_out: bool
    screened: ScreeningResult
    explanation: ScreeningExplanation
    measured: NearestMeasuredField | None
