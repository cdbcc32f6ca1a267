"""One eye's measured tests of one kind, with what they show over time. No estimate can enter it."""

from dataclasses import dataclass
from enum import Enum

from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.perimetry.events import Change
from vfdesk.perimetry.grids import Grid, Scale
from vfdesk.perimetry.progression import Progression


class Role(Enum):
    BASELINE = "baseline"
    FOLLOW_UP = "follow-up"
    LEFT_OUT = "left out"
    BEFORE_BASELINE = "before the baseline"
    INCOMPLETE = "too few points"  # a summary has none


@dataclass(frozen=True, slots=True, eq=False)
class SeriesVisit:
    key: int  # the library's, or a row's place in its table
    when: VisitTime
    analysed: AnalysedTest
    role: Role
    change: Change | None
    strategy_changed: bool  # since the last counted test that names one

    @property
    def counted(self) -> bool:
        return self.role in (Role.BASELINE, Role.FOLLOW_UP)


@dataclass(frozen=True, slots=True, eq=False)
class FollowedSeries:
    eye: Eye
    grid: Grid
    scale: Scale
    visits: tuple[SeriesVisit, ...]  # oldest first; all dated, or all by years
    progression: Progression | None  # None if no test counts
    baseline_reset: bool
    treatments: tuple[tuple[VisitTime, str], ...]
    norms: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def dated(self) -> bool:
        return self.visits[0].when.date is not None

    @property
    def label(self) -> str:
        return f"{self.scale.value} {self.grid.name}" + ("" if self.dated else ", undated")
