"""An eye's earlier tests, the field that a forecast expects, and the words for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, FieldEstimate
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.series import FieldSeries
from vfdesk.exams.series_wording import SeriesIndex
from vfdesk.exams.tracks import Fan
from vfdesk.exams.wording import number
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.norms import analysed_field
from vfdesk.phrases import joined, phrase

LOSS_DB = 5.0
FAN_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, slots=True, eq=False)
class PastTest:
    when: VisitTime
    measured: Field
    age_years: float | None
    flags: tuple[str, ...]  # signs that it is unreliable

    @property
    def field(self) -> Field:
        return analysed_field(self.measured)

    @property
    def counted_db(self) -> Floats:
        return self.field.counted_db

    @property
    def is_complete(self) -> bool:
        return not np.isnan(self.counted_db).any()


def age_at_last(tests: Sequence[PastTest]) -> float | None:
    """The age at the last test, counted on from the latest test that states an age."""
    for test in reversed(tests):
        if test.age_years is not None:
            return test.age_years + tests[-1].when.axis_years - test.when.axis_years
    return None


@dataclass(frozen=True, slots=True, eq=False)
class Forecast:
    estimate: FieldEstimate  # its years count from the last test
    loss_probability: Floats  # that a test would read LOSS_DB or more below the last; NaN at the blind spot
    tests: Sequence[PastTest]  # those that it used, oldest first
    discounts_loss: bool  # it is well above where those tests point, and its first note says so
    lowered_db: float = 0.0  # to the level of a confirmed fall

    @property
    def last(self) -> PastTest:
        return self.tests[-1]

    def ms_quantiles_db(self, levels: Sequence[float]) -> Floats:
        return np.interp(levels, MS_QUANTILE_LEVELS, self.estimate.ms_quantiles_db)

    def noting_unreliable(self, left_out: Sequence[VisitTime]) -> "Forecast":
        if not left_out:
            return self
        note = phrase("Left out for false positives over 15%: {}.", joined(", ", map(str, left_out)))
        return replace(self, estimate=replace(self.estimate, notes=(*self.estimate.notes, note)))

    @property
    def moment(self) -> str:
        return phrase("{} after the test of {}", years_text(self.estimate.years_ahead), self.last.when)

    @property
    def basis(self) -> str:
        first, last = self.tests[0].when, self.last.when
        tests = (
            phrase("{} fields ({} to {})", len(self.tests), first, last)
            if self.tests[1:]
            else phrase("1 field ({})", last)
        )
        return tests + (" and age" if "age" in self.estimate.inputs_used else "")

    @property
    def expected_losses(self) -> tuple[float, int]:
        """How many points are expected to lose LOSS_DB, and out of how many."""
        chances = self.loss_probability[~np.isnan(self.loss_probability)]
        return float(chances.sum()), len(chances)


def years_text(years: float) -> str:
    return "1 year" if round(years, 1) == 1 else phrase("{:g} years", round(years, 1))


@dataclass(frozen=True, slots=True)
class FanStep:
    years_ahead: float
    ms_db: Sequence[float]  # at `FAN_LEVELS`
    lowered_db: float


@dataclass(frozen=True, slots=True, eq=False)
class Outlook:
    """What the progression page shows beyond a series' last test."""

    main: Forecast
    fan: Sequence[FanStep]  # from no years ahead onward

    @property
    def start_db(self) -> float:
        """The median mean sensitivity that is forecast for now. One test is too noisy to start from."""
        return self.fan[0].ms_db[FAN_LEVELS.index(0.5)]

    @property
    def change_db(self) -> float:
        return float(self.main.ms_quantiles_db([0.5])[0]) - self.start_db

    @property
    def network_change_db(self) -> float:
        """The change without the lowering to a confirmed fall.

        That lowering flattens the fan, and must not make a falling eye look steady.
        """
        return self.change_db + self.main.lowered_db - self.fan[0].lowered_db


_MISSES_WORSENING = "A forecast knows nothing of treatment, and misses sudden worsening."


def fan_of(series: FieldSeries, index: SeriesIndex, outlook: Outlook) -> Fan:
    """The forecast on the chart of the main index.

    The index moves from its value at the last test as mean sensitivity does, less normal ageing.
    """
    last = outlook.main.last
    place = next(i for i, visit in enumerate(series.visits) if visit.analysed.test.field is last.measured)
    years = np.array([step.years_ahead for step in outlook.fan])
    ms_db = np.array([step.ms_db for step in outlook.fan]).T
    change_db, analysis = ms_db - last.counted_db.mean(), series.visits[place].analysed.analysis
    if series.progression and series.progression.age_corrected and analysis and analysis.norms:
        change_db -= years * np.nanmean(analysis.norms.slope_db_per_year)
    values = index.values[place] + (-change_db if index.rises_with_loss else change_db)
    return Fan(last.when.axis_years + years, values, outlook.main.discounts_loss)


def outlook_facts(outlook: Outlook) -> dict[str, str]:
    step_db = outlook.start_db - outlook.main.last.counted_db.mean()
    start = phrase("{:.1f} dB {} the last test", abs(step_db), "above" if step_db > 0 else "below")
    change = phrase("{} along the fan, which starts {}", number(outlook.change_db, 1, " dB", "+"), start)
    return {"MS change": change} | forecast_facts(outlook.main)


def forecast_facts(forecast: Forecast) -> dict[str, str]:
    """The facts that must be shown wherever the forecast is."""
    estimate, model = forecast.estimate, forecast.estimate.model
    return {
        "Model": phrase(
            "“{}” {} ({}); {} evidence", model.name, model.version, model.checksum[:8], model.evidence.value
        ),
        "Inputs used": forecast.basis,
        "Stands for": forecast.moment,
        "Notes": joined(" ", [*estimate.notes, _MISSES_WORSENING]),
    }
