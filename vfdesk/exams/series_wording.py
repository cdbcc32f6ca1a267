"""The indices of a series, and the words for its results."""

from dataclasses import dataclass

import numpy as np

from vfdesk.exams.series import FieldSeries
from vfdesk.exams.wording import Facts, known, number, p_value
from vfdesk.perimetry.grids import Floats, Scale
from vfdesk.perimetry.trends import Trend
from vfdesk.phrases import phrase


@dataclass(frozen=True, slots=True, eq=False)
class SeriesIndex:
    """One index, such as MD, over a series, with the sign that the perimeter's maker gives it."""

    name: str
    unit: str
    values: Floats  # at every visit, counted or not
    trend: Trend | None  # None in a series that is too short for a rate
    rises_with_loss: bool


def series_indices(series: FieldSeries) -> list[SeriesIndex]:
    """The indices to chart, the main one first."""
    found = series.progression

    def index(name: str, attribute: str, trend: Trend | None, unit: str = "dB") -> SeriesIndex:
        values = np.array([getattr(visit.analysed.analysis, attribute, np.nan) for visit in series.visits])
        shown = trend if found and found.enough_data else None
        return SeriesIndex(name, unit, values, shown, attribute in ("mean_defect_db", "spread_db"))

    if found is None or not found.age_corrected:
        return [index("Mean sensitivity", "ms_db", found.ms if found else None)]
    if series.scale is Scale.OCTOPUS:
        mean_defect = found.md.negated() if found.md else None
        return [index("Mean defect", "mean_defect_db", mean_defect), index("sLV", "spread_db", found.spread)]
    return [index("MD", "md_db", found.md), index("VFI", "vfi_percent", found.vfi, "%")]


def rate(trend: Trend, unit: str) -> str:
    digits = 2 if unit == "dB" else 1
    low, high = (number(end, digits, sign="+") for end in trend.interval_per_year)
    return phrase("{} {}/year (95% CI {} to {})", number(trend.per_year, digits, sign="+"), unit, low, high)


def progression_facts(series: FieldSeries) -> Facts:
    """Words the series' results. A series that is too short gets no rate and no flag."""
    if (found := series.progression) is None:
        return []
    facts = [("Tests counted", phrase("{} over {:.1f} years", found.tests, found.span_years))]
    if not found.enough_data:
        return [*facts, ("Trend", "too short a series for a rate")]
    facts += [("Trend", found.course or "")]
    facts += [(i.name, rate(i.trend, i.unit)) for i in series_indices(series) if i.trend]
    if found.poplr:
        finding = "significant decline" if found.poplr.p < 0.05 else "no significant decline"
        facts.append(("Point by point", phrase("{}, {}", finding, p_value(found.poplr.p))))
    return known([*facts, ("From baseline", found.alert or "")])
