"""The words for a series' results."""

from vfdesk.exams.series import FollowedSeries
from vfdesk.exams.wording import Facts, known, number, p_value
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.trends import Trend


def named_trends(series: FollowedSeries) -> list[tuple[str, str, Trend]]:
    """Each index that the series follows, with its unit and its maker's sign. The main one comes first."""
    if (found := series.progression) is None:
        return []
    if not found.age_corrected:
        trends = [("Mean sensitivity", "dB", found.ms)]
    elif series.scale is Scale.OCTOPUS:
        trends = [("Mean defect", "dB", found.md and found.md.negated()), ("sLV", "dB", found.spread)]
    else:
        trends = [("MD", "dB", found.md), ("VFI", "%", found.vfi)]
    return [(name, unit, trend) for name, unit, trend in trends if trend]


def rate(trend: Trend, unit: str) -> str:
    digits = 2 if unit == "dB" else 1
    low, high = (number(end, digits, sign="+") for end in trend.interval_per_year)
    return f"{number(trend.per_year, digits, sign='+')} {unit}/year (95% CI {low} to {high})"


def progression_facts(series: FollowedSeries) -> Facts:
    """No rate and no flag for a series that is too short."""
    if (found := series.progression) is None:
        return []
    facts = [("Tests counted", f"{found.tests} over {found.span_years:.1f} years")]
    if not found.enough_data:
        return [*facts, ("Trend", "too short a series for a rate")]
    facts += [("Trend", found.course or "")]
    facts += [(name, rate(trend, unit)) for name, unit, trend in named_trends(series)]
    if found.poplr:
        finding = "significant decline" if found.poplr.p < 0.05 else "no significant decline"
        facts.append(("PoPLR", f"{finding}, {p_value(found.poplr.p)}"))
    return known([*facts, ("From baseline", found.alert or "")])
