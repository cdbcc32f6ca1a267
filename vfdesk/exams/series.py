"""One eye's measured tests of one kind, with what they show over time. No estimate can enter it."""

from dataclasses import dataclass
from enum import Enum

from vfdesk.exams.alerts import EyeAlert
from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.field_test import LeftOutReason
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.perimetry.events import ChangeFromBaseline
from vfdesk.perimetry.grids import Grid, Scale
from vfdesk.perimetry.progression import Progression
from vfdesk.perimetry.recent_rate import RecentRate
from vfdesk.perimetry.trends import Trend


class SeriesRole(Enum):
    BASELINE = "baseline"
    FOLLOW_UP = "follow-up"
    LEFT_OUT = "left out"
    UNRELIABLE = "unreliable"  # left out for its false positives
    BEFORE_BASELINE = "before the baseline"
    INCOMPLETE = "too few points"  # such as a summary export, which has none


@dataclass(frozen=True, slots=True, eq=False)
class SeriesVisit:
    key: int  # the test's key in the library, or its row's place in a table
    when: VisitTime
    analysed: AnalysedTest
    role: SeriesRole
    change: ChangeFromBaseline | None
    strategy_changed: bool  # since the last counted test that names one
    starts_series: bool = False  # the baseline was reset to it
    reason: LeftOutReason | None = None

    @property
    def left_out(self) -> bool:
        return self.role in (SeriesRole.LEFT_OUT, SeriesRole.UNRELIABLE)

    @property
    def counted(self) -> bool:
        return self.role in (SeriesRole.BASELINE, SeriesRole.FOLLOW_UP)


@dataclass(frozen=True, slots=True, eq=False)
class FieldSeries:
    eye: Eye
    grid: Grid
    scale: Scale
    visits: tuple[SeriesVisit, ...]  # oldest first; all dated, or all by years
    progression: Progression | None  # None if no test counts
    baseline_reset: bool
    treatments: tuple[tuple[VisitTime, str], ...]
    norms: tuple[str, ...]
    notes: tuple[str, ...]
    recent: RecentRate | None = None  # of the main trend, negative with loss
    alerts: tuple[EyeAlert, ...] = ()

    @property
    def latest_counted(self) -> SeriesVisit | None:
        return next((visit for visit in reversed(self.visits) if visit.counted), None)

    @property
    def md_rate(self) -> Trend | None:
        """The trend of MD, negative with loss on either scale. None if the series is too short."""
        return self.progression.md if self.progression and self.progression.enough_data else None

    @property
    def recent_md(self) -> Trend | None:
        """The trend of the latest tests. It is `md_rate` itself where those are all the tests."""
        return self.recent.trend if self.recent and self.md_rate else self.md_rate

    @property
    def dated(self) -> bool:
        return self.visits[0].when.date is not None

    @property
    def label(self) -> str:
        return f"{self.scale.value} {self.grid.name}" + ("" if self.dated else ", undated")
