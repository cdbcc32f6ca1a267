"""The alerts that need no field: pressure, nerve fibre layer, and time."""

import datetime as dt
from collections.abc import Iterator, Sequence

import numpy as np

from vfdesk.clinic.care import Pressure, Target
from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.identity import DAYS_PER_YEAR
from vfdesk.exams.wording import number
from vfdesk.library.records import StoredRnfl
from vfdesk.perimetry.trends import Trend
from vfdesk.phrases import phrase

HIGH_WITHOUT_TARGET_MMHG = 30.0
UNSEEN_YEARS = 2.0
# Round figures of this program's own. Ageing is allowed for generously, so that it alone raises nothing.
RNFL_AGEING_UM_PER_YEAR = 0.5
_RNFL_FALL_UM = {"mean": 6.0, "superior": 14.0, "inferior": 14.0}
_RNFL_FAST_UM_PER_YEAR = -1.0


def pressure_alerts(pressures: Sequence[Pressure], targets: Sequence[Target]) -> Iterator[EyeAlert]:
    if not pressures:
        return
    latest, target_mmhg = pressures[-1], targets[-1].mmhg if targets else None
    seen = phrase("IOP was {:g} mmHg at the visit of {}", latest.mmhg, latest.when)
    basis = f"{latest.when} {latest.mmhg:g} {target_mmhg}"
    if target_mmhg is not None and latest.mmhg > target_mmhg:
        yield EyeAlert(
            AlertCode.IOP_ABOVE_TARGET, phrase("{}, above the target of {:g}.", seen, target_mmhg), basis
        )
    elif target_mmhg is None and latest.mmhg >= HIGH_WITHOUT_TARGET_MMHG:
        yield EyeAlert(AlertCode.IOP_ABOVE_TARGET, phrase("{}, and no target is set.", seen), basis)


def rnfl_alerts(series: Sequence[StoredRnfl], trend: Trend | None) -> Iterator[EyeAlert]:
    """Compares the latest scan with the first, or the first two. `series` must be of one device."""
    if len(series) < 2:
        return
    baseline, latest = series[: min(2, len(series) - 1)], series[-1]
    years = latest.when.axis_years - np.mean([each.when.axis_years for each in baseline])
    basis = f"{latest.when} {latest.rnfl.mean_um:g}"
    for part, limit_um in _RNFL_FALL_UM.items():
        before_um = np.mean([each.rnfl.values_um[part] for each in baseline])
        now_um = latest.rnfl.values_um[part]
        if before_um - now_um - RNFL_AGEING_UM_PER_YEAR * years >= limit_um:
            text = phrase(
                "{} RNFL has thinned from {:.0f} µm ({}) to {:.0f} µm ({}), more than age explains.",
                part.capitalize(),
                baseline[0].rnfl.values_um[part],
                baseline[0].when,
                now_um,
                latest.when,
            )
            yield EyeAlert(AlertCode.RNFL_THINNING, text, basis)
            return
    if (
        trend
        and trend.per_year <= _RNFL_FAST_UM_PER_YEAR
        and trend.interval_per_year[1] < -RNFL_AGEING_UM_PER_YEAR
    ):
        text = phrase(
            "Mean RNFL is changing by {} µm a year, faster than age explains.", number(trend.per_year, 1)
        )
        yield EyeAlert(AlertCode.RNFL_THINNING, text, basis)


def overdue_after(due: dt.date | None, last_seen: dt.date | None) -> dt.date | None:
    return due or (last_seen and last_seen + dt.timedelta(days=round(UNSEEN_YEARS * DAYS_PER_YEAR)))


def overdue_alerts(due: dt.date | None, last_seen: dt.date | None, today: dt.date) -> Iterator[EyeAlert]:
    if (limit := overdue_after(due, last_seen)) is None or today <= limit:
        return
    planned = phrase("The review was due on {}", due) if due else "No review is planned"
    since = phrase(", and the last visit was on {}", last_seen) if last_seen else ""
    yield EyeAlert(AlertCode.OVERDUE, f"{planned}{since}.", str(limit))
