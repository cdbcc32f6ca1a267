"""A forecast in the terms of the pages that show it."""

from dataclasses import dataclass

import numpy as np

from vfdesk.exams.forecast import Forecast, Outlook
from vfdesk.exams.series import FollowedSeries
from vfdesk.exams.series_wording import FollowedIndex
from vfdesk.exams.wording import number
from vfdesk.perimetry.grids import Floats

_FAN_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_MISSES_WORSENING = "A forecast knows nothing of treatment, and misses sudden worsening."


@dataclass(frozen=True, slots=True, eq=False)
class Fan:
    axis_years: Floats
    values: Floats  # at the 5, 25, 50, 75 and 95% quantiles, each along the years
    discounts_loss: bool


def fan_of(series: FollowedSeries, index: FollowedIndex, outlook: Outlook) -> Fan:
    """The main index moves with mean sensitivity from where the last test left it, less normal ageing."""
    last = outlook.main.last
    place = next(i for i, visit in enumerate(series.visits) if visit.analysed.test.field is last.measured)
    years = np.array([forecast.estimate.years_ahead for forecast in outlook.fan])
    ms_db = np.array([forecast.ms_quantiles_db(_FAN_LEVELS) for forecast in outlook.fan]).T
    change_db, analysis = ms_db - last.counted_db.mean(), series.visits[place].analysed.analysis
    if series.progression and series.progression.age_corrected and analysis and analysis.norms:
        change_db -= years * np.nanmean(analysis.norms.slope_db_per_year)
    values = index.values[place] + (-change_db if index.rises_with_loss else change_db)
    return Fan(last.when.axis_years + years, values, outlook.main.discounts_loss)


def outlook_facts(outlook: Outlook) -> dict[str, str]:
    step_db = outlook.start_db - outlook.main.last.counted_db.mean()
    start = f"{abs(step_db):.1f} dB {'above' if step_db > 0 else 'below'} the last test"
    change = f"{number(outlook.change_db, 1, ' dB', '+')} along the fan, which starts {start}"
    return {"MS change": change} | forecast_facts(outlook.main)


def forecast_facts(forecast: Forecast) -> dict[str, str]:
    """What must go wherever the forecast goes."""
    estimate, model = forecast.estimate, forecast.estimate.model
    return {
        "Model": f"“{model.name}” {model.version} ({model.checksum[:8]}); {model.evidence.value} evidence",
        "Inputs used": forecast.basis,
        "Stands for": forecast.moment,
        "Notes": " ".join([*estimate.notes, _MISSES_WORSENING]),
    }
