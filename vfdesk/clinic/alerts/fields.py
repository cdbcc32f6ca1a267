"""The alerts of a series of fields, as of its latest test: falls, rates, patterns and reliability."""

from collections.abc import Iterator, Sequence

import numpy as np

from vfdesk.exams.alerts import AlertCode, EyeAlert
from vfdesk.exams.identity import Eye
from vfdesk.exams.series import FieldSeries, SeriesRole, SeriesVisit
from vfdesk.exams.series_wording import series_indices
from vfdesk.exams.wording import number
from vfdesk.perimetry.defect_shapes import FIXATION_DEG, SideLoss, side_losses, threatened_points
from vfdesk.perimetry.events import EventAlert
from vfdesk.perimetry.falls import Fall, FallFinder, FallLimits, shipped_fall_limits
from vfdesk.phrases import phrase

_Found = Iterator[tuple[AlertCode, str]]

_SAME_TIME_YEARS = 1.0
_ADVICE = "look for a cause behind the eye"


def _vertical_step(
    series: FieldSeries, others: Sequence[FieldSeries]
) -> tuple[str, list[SeriesVisit]] | None:
    """Words a defect that stops at the vertical midline, which glaucoma seldom does.

    It also gives the tests that the sentence rests on.
    """
    if (visit := series.latest_counted) is None or not (losses := _losses(visit)):
        return None
    for fellow in _fellows(series, visit, others):
        theirs = _losses(fellow)
        # One side of the patient's world is temporal in one eye, and nasal in the other.
        if same := [a for a in losses for b in theirs if a.upper == b.upper and a.temporal != b.temporal]:
            side = "right" if same[0].temporal == (series.eye is Eye.RIGHT) else "left"
            where = phrase("{} side of the field", _located(same, side))
            text = phrase("Both eyes have lost the {} (homonymous, {}): {}.", where, visit.when, _ADVICE)
            return text, [visit, fellow]
        if same := [a for a in losses for b in theirs if a.upper == b.upper and a.temporal and b.temporal]:
            where = phrase("{} field", _located(same, "temporal"))
            text = phrase("Both eyes have lost the {} (bitemporal, {}): {}.", where, visit.when, _ADVICE)
            return text, [visit, fellow]
    if not (sharp := [loss for loss in losses if loss.respects_midline]):
        return None
    worst = max(sharp, key=lambda loss: loss.step_db)
    alike = [loss for loss in sharp if loss.temporal == worst.temporal]
    where = phrase("{} field", _located(alike, "temporal" if worst.temporal else "nasal"))
    step = phrase("a step of {:.0f} dB", worst.step_db)
    return phrase(
        "Loss in the {} stops at the vertical midline, with {} ({}): {}.", where, step, visit.when, _ADVICE
    ), [visit]


def _losses(visit: SeriesVisit) -> list[SideLoss]:
    return side_losses(field) if (field := visit.analysed.test.field) else []


def _fellows(series: FieldSeries, visit: SeriesVisit, others: Sequence[FieldSeries]) -> list[SeriesVisit]:
    """The other eye's nearest counted test of each kind."""

    def gap_years(other: SeriesVisit) -> float:
        return abs(other.when.axis_years - visit.when.axis_years)

    counted = (
        [each for each in other.visits if each.counted and gap_years(each) <= _SAME_TIME_YEARS]
        for other in others
        if other.eye is not series.eye and other.dated == series.dated
    )
    return [min(visits, key=gap_years) for visits in counted if visits]


def _located(losses: Sequence[SideLoss], side: str) -> str:
    """Names the side, with "upper" or "lower" if all the losses lie in that half."""
    if len({loss.upper for loss in losses}) > 1:
        return side
    return phrase("upper {}", side) if losses[0].upper else phrase("lower {}", side)


def series_alerts(
    series: FieldSeries, others: Sequence[FieldSeries] = (), limits: FallLimits | None = None
) -> tuple[EyeAlert, ...]:
    """Lists the alerts by urgency. `others` are the patient's other series, for homonymous defects."""
    alerts = list(_unreliable(series))
    if latest := series.latest_counted:
        found = [*_falls(series, limits or shipped_fall_limits()), *_rates(series), *_fixation(latest)]
        alerts += [EyeAlert(code, text, _basis(latest)) for code, text in found]
        if vertical := _vertical_step(series, others):
            text, visits = vertical
            alerts.append(EyeAlert(AlertCode.VERTICAL_PATTERN, text, _basis(*visits)))
    return tuple(sorted(alerts, key=lambda alert: alert.code.rank))


def _basis(*visits: SeriesVisit) -> str:
    return " ".join(f"{visit.when} {visit.analysed.test.fingerprint[:12]}" for visit in visits)


def _falls(series: FieldSeries, limits: FallLimits) -> _Found:
    visits = [visit for visit in series.visits if visit.counted]
    if (last := len(visits) - 1) < 2:
        return
    years = np.array([visit.when.axis_years for visit in visits])
    values_db = np.array([field.db for visit in visits if (field := visit.analysed.test.field)])
    finder = FallFinder(series.grid, series.scale, years, values_db, limits)
    before, latest = visits[-2].when, visits[-1].when
    if fall := finder.confirmed(last):
        level = phrase("{} to {}", visits[fall.reference[0]].when, visits[fall.reference[-1]].when)
        text = _fallen(
            fall, visits, phrase("in the tests of both {} and {} than from {}", before, latest, level)
        )
        yield AlertCode.CONFIRMED_LOSS, f"{text}."
    elif (change := visits[-1].change) and change.alert is EventAlert.LIKELY:
        points = (change.runs >= 3).sum()
        text = phrase("{} points are below baseline in three tests in a row, up to {}.", points, latest)
        yield AlertCode.CONFIRMED_LOSS, text
    if drop := finder.drop(last - 1, still_at=last):
        text = _fallen(
            drop, visits, phrase("since {} than in the {} tests before", before, len(drop.reference))
        )
        yield AlertCode.SUDDEN_DROP, f"{text}."
    elif drop := finder.drop(last):
        text = _fallen(
            drop, visits, phrase("in the test of {} than in the {} before", latest, len(drop.reference))
        )
        yield AlertCode.SUDDEN_DROP, f"{text}{'' if fall else ': repeat it soon'}."


def _fallen(fall: Fall, visits: Sequence[SeriesVisit], when: str) -> str:
    whole = phrase(" (the whole field {:.1f})", fall.whole_db) if fall.whole_db and fall.whole_db >= 1 else ""
    changed = any(visit.strategy_changed for visit in visits[fall.reference[0] + 1 :])
    caveat = ", though the strategy changed" * changed
    return phrase("{} is {:.1f} dB lower{} {}{}", fall.part.capitalize(), fall.fall_db, whole, when, caveat)


def _rates(series: FieldSeries) -> _Found:
    index, found = series_indices(series)[0], series.progression
    if index.trend is None or found is None:
        return
    sign = -1 if index.rises_with_loss else 1
    overall = phrase("{} dB a year", number(index.trend.per_year, 1, sign="+"))
    if found.course == "worsening fast":
        span = phrase("{} tests over {:.1f} years", found.tests, found.span_years)
        yield AlertCode.FAST, phrase("{} is changing by {}, in {}.", index.name, overall, span)
    if (recent := series.recent) and recent.is_accelerating:
        lately = phrase("{} dB a year", number(sign * recent.trend.per_year, 1, sign="+"))
        tests = len(recent.trend.years)
        yield (
            AlertCode.ACCELERATING,
            phrase(
                "{} has changed by {} in the last {} tests, against {} overall.",
                index.name,
                lately,
                tests,
                overall,
            ),
        )


def _fixation(visit: SeriesVisit) -> _Found:
    analysis = visit.analysed.analysis
    if analysis is None or not len(places := threatened_points(analysis)):
        return
    field = analysis.field
    heights = set(np.sign(field.grid.xy_deg[places, 1]).tolist())
    where = "above" if heights == {1} else "below" if heights == {-1} else "at" if heights == {0} else "round"
    points = "1 point" if len(places) == 1 else phrase("{} points", len(places))
    yield (
        AlertCode.FIXATION_THREAT,
        phrase(
            "Deep loss lies {} fixation: {} within {:g}°, down to {:.0f} dB, in the {} of {}.",
            where,
            points,
            FIXATION_DEG,
            field.db[places[0]],
            field.grid.name,
            visit.when,
        ),
    )


def _unreliable(series: FieldSeries) -> Iterator[EyeAlert]:
    """Warns of unreliable tests, except those that a person has dealt with by leaving them out."""
    since_baseline = series.visits[next((i for i, v in enumerate(series.visits) if v.starts_series), 0) :]
    dropped = [visit for visit in since_baseline if visit.role is SeriesRole.UNRELIABLE]
    latest = series.visits[-1]
    if latest.counted and (flags := latest.analysed.reliability_flags):
        text = phrase("The test of {} counts, but may be unreliable: {}.", latest.when, ", ".join(flags))
        yield EyeAlert(AlertCode.UNRELIABLE, text, _basis(latest))
    elif dropped:
        visit, earlier = dropped[-1], len(dropped) - 1
        share = visit.analysed.test.reliability.false_positives
        also = phrase(", like {} before it", earlier) if earlier else ""
        text = phrase(
            "The test of {} has {:.0%} false positives, and is left out{}.", visit.when, share, also
        )
        yield EyeAlert(AlertCode.UNRELIABLE, text, _basis(visit))
