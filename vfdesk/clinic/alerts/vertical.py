"""A defect that stops at the vertical midline, which glaucoma seldom does."""

from collections.abc import Sequence

from vfdesk.exams.identity import Eye
from vfdesk.exams.series import FollowedSeries, SeriesVisit
from vfdesk.perimetry.patterns import SideLoss, side_losses
from vfdesk.phrases import phrase

_SAME_TIME_YEARS = 1.0
_ADVICE = "look for a cause behind the eye"


def vertical_text(
    series: FollowedSeries, others: Sequence[FollowedSeries]
) -> tuple[str, list[SeriesVisit]] | None:
    """The sentence, and the tests that it rests on."""
    if (visit := series.latest_counted) is None or not (losses := _losses(visit)):
        return None
    for fellow in _fellows(series, visit, others):
        theirs = _losses(fellow)
        # One side of the patient's world is temporal in one eye, and nasal in the other.
        if same := [a for a in losses for b in theirs if a.upper == b.upper and a.temporal != b.temporal]:
            side = "right" if same[0].temporal == (series.eye is Eye.RIGHT) else "left"
            where = phrase("{}{} side of the field", _height(same), side)
            return phrase("Both eyes have lost the {} (homonymous, {}): {}.", where, visit.when, _ADVICE), [
                visit,
                fellow,
            ]
        if same := [a for a in losses for b in theirs if a.upper == b.upper and a.temporal and b.temporal]:
            where = phrase("{}temporal field", _height(same))
            return phrase("Both eyes have lost the {} (bitemporal, {}): {}.", where, visit.when, _ADVICE), [
                visit,
                fellow,
            ]
    if not (sharp := [loss for loss in losses if loss.respects_midline]):
        return None
    worst = max(sharp, key=lambda loss: loss.step_db)
    alike = [loss for loss in sharp if loss.temporal == worst.temporal]
    where = phrase("{}{} field", _height(alike), "temporal" if worst.temporal else "nasal")
    step = phrase("a step of {:.0f} dB", worst.step_db)
    return phrase(
        "Loss in the {} stops at the vertical midline, with {} ({}): {}.", where, step, visit.when, _ADVICE
    ), [visit]


def _losses(visit: SeriesVisit) -> list[SideLoss]:
    return side_losses(field) if (field := visit.analysed.test.field) else []


def _fellows(
    series: FollowedSeries, visit: SeriesVisit, others: Sequence[FollowedSeries]
) -> list[SeriesVisit]:
    """The other eye's nearest counted test of each kind."""

    def gap_years(other: SeriesVisit) -> float:
        return abs(other.when.axis_years - visit.when.axis_years)

    counted = (
        [each for each in other.visits if each.counted and gap_years(each) <= _SAME_TIME_YEARS]
        for other in others
        if other.eye is not series.eye and other.dated == series.dated
    )
    return [min(visits, key=gap_years) for visits in counted if visits]


def _height(losses: Sequence[SideLoss]) -> str:
    heights = {loss.upper for loss in losses}
    return "" if len(heights) > 1 else "upper " if True in heights else "lower "
