"""Sorts tests into series, decides which of them count, and follows each series over time."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from vfdesk.clinic.alerts.fields import series_alerts
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.device_figures import with_common_figures
from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.field_test import LeftOutReason
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.series import FieldSeries, SeriesRole, SeriesVisit
from vfdesk.formats.values import squeezed
from vfdesk.perimetry.events import BASELINE_TESTS, shipped_retest_limits
from vfdesk.perimetry.grids import series_grid
from vfdesk.perimetry.normal_values import G_NORMALS_NAME
from vfdesk.perimetry.progression import (
    MIN_TESTS,
    MIN_YEARS,
    Progression,
    analyse_progression,
    has_retest_limits,
)
from vfdesk.perimetry.recent_rate import recent_rate
from vfdesk.phrases import joined, phrase

_COUNTED = (SeriesRole.BASELINE, SeriesRole.FOLLOW_UP)
_NAMED_TESTS = 4  # a note names this many, and counts the rest


@dataclass(frozen=True, slots=True, eq=False)
class Visit:
    key: int
    eye: Eye
    when: VisitTime
    analysed: AnalysedTest
    left_out: bool = False
    starts_series: bool = False  # the baseline was reset to this test
    reason: LeftOutReason | None = None


def build_series(
    visits: Sequence[Visit], treatments: Sequence[tuple[Eye, VisitTime, str]] = ()
) -> list[FieldSeries]:
    """Sorts one patient's visits into series, by eye, pattern, scale and whether they have dates."""
    groups = defaultdict(list)
    for visit in visits:
        test = visit.analysed.test
        groups[visit.eye, series_grid(test.grid), test.scale, visit.when.date is not None].append(visit)
    followed = []
    for (eye, grid, scale, dated), group in groups.items():
        events = [(when, label) for e, when, label in treatments if e is eye and bool(when.date) == dated]
        notes = []
        if any(other[0] is eye and other[1:3] != (grid, scale) for other in groups):
            notes.append(
                "This eye's tests of other patterns, stimulus sizes or perimeters are followed apart."
            )
        if (eye, grid, scale, not dated) in groups:
            notes.append("Tests with a date and tests known only by years are followed apart.")
        alike = with_common_figures(_by_the_same_normals([visit.analysed for visit in group]))
        group = [replace(visit, analysed=analysed) for visit, analysed in zip(group, alike, strict=True)]
        followed.append(_follow(sorted(group, key=_oldest_first), events, notes))
    return [replace(series, alerts=series_alerts(series, followed)) for series in followed]


def _by_the_same_normals(tests: list[AnalysedTest]) -> list[AnalysedTest]:
    """Gives all G tests the same normal values if only some have their own: a step would pass for change."""
    names = {each.norms for each in tests if each.norms}
    if G_NORMALS_NAME not in names or len(names) == 1:
        return tests
    return analyse_tests([replace(each.test, normal_db=None, device_figures=None) for each in tests])


def _oldest_first(visit: Visit) -> tuple[float, dt.time]:
    return visit.when.axis_years, visit.analysed.test.time_of_day or dt.time.min


def _follow(visits: list[Visit], treatments: list[tuple[VisitTime, str]], notes: list[str]) -> FieldSeries:
    roles = _roles(visits)
    counted = [visit for visit, role in zip(visits, roles, strict=True) if role in _COUNTED]
    analyses = [visit.analysed.analysis for visit in counted if visit.analysed.analysis]
    progression = (
        analyse_progression(np.array([v.when.axis_years for v in counted]), analyses) if counted else None
    )
    changes = dict(zip(counted, progression.changes, strict=True)) if progression else {}
    new_strategy = _strategy_changes(counted)
    shown = tuple(
        SeriesVisit(
            visit.key,
            visit.when,
            visit.analysed,
            role,
            changes.get(visit),
            visit in new_strategy,
            visit.starts_series,
            visit.reason,
        )
        for visit, role in zip(visits, roles, strict=True)
    )
    test = visits[0].analysed.test
    trend = progression.main_trend if progression and progression.enough_data else None
    return FieldSeries(
        eye=visits[0].eye,
        grid=test.grid,
        scale=test.scale,
        visits=shown,
        progression=progression,
        baseline_reset=any(visit.starts_series for visit in visits),
        treatments=tuple(treatments),
        norms=tuple(dict.fromkeys(_norms_name(v.analysed) for v in counted if v.analysed.norms)),
        notes=(*_visit_notes(shown), *_method_notes(counted, progression), *notes),
        recent=recent_rate(trend) if trend else None,
    )


def _norms_name(analysed: AnalysedTest) -> str:
    is_general = analysed.norms == G_NORMALS_NAME or (analysed.analysis and analysed.analysis.norms)
    return analysed.norms if is_general else "The perimeter's normal values, from the tests' files"


def _roles(visits: Sequence[Visit]) -> list[SeriesRole]:
    start = next((place for place, visit in enumerate(visits) if visit.starts_series), 0)
    roles: list[SeriesRole] = []
    for place, visit in enumerate(visits):
        if visit.left_out:
            is_automatic = visit.reason is LeftOutReason.FALSE_POSITIVES
            roles.append(SeriesRole.UNRELIABLE if is_automatic else SeriesRole.LEFT_OUT)
        elif visit.analysed.analysis is None or not visit.analysed.analysis.tested_enough:
            roles.append(SeriesRole.INCOMPLETE)
        elif place < start:
            roles.append(SeriesRole.BEFORE_BASELINE)
        elif roles.count(SeriesRole.BASELINE) < BASELINE_TESTS:
            roles.append(SeriesRole.BASELINE)
        else:
            roles.append(SeriesRole.FOLLOW_UP)
    return roles


def _strategy_changes(counted: Sequence[Visit]) -> list[Visit]:
    named = [(visit, name) for visit in counted if (name := squeezed(visit.analysed.test.strategy))]
    return [visit for (_, before), (visit, now) in pairwise(named) if now != before]


def _method_notes(counted: Sequence[Visit], progression: Progression | None) -> list[str]:
    if progression is None:
        return ["No test of this series counts. Take one back, or import tests with point values."]
    notes = []
    if not progression.enough_data:
        tests = "1 test" if progression.tests == 1 else phrase("{} tests", progression.tests)
        notes.append(
            phrase(
                "A rate needs {} tests over {:g} years; this series has {} over {:.1f}.",
                MIN_TESTS,
                MIN_YEARS,
                tests,
                np.floor(progression.span_years * 10) / 10,
            )
        )
    if not progression.age_corrected:
        why = "the tests do not share one set of" if any(v.analysed.norms for v in counted) else "without"
        notes.append(
            phrase(
                "Trends are of sensitivity ({} normal values), so they include ageing: about −0.1 dB a year.",
                why,
            )
        )
    # What holds for a test's analysis, such as a missing age, holds for the series.
    notes += dict.fromkeys(note for visit in counted for note in visit.analysed.notes)
    test = counted[0].analysed.test
    if not has_retest_limits(test.grid, test.scale):
        notes.append("Change from baseline is not judged: retest limits exist only for Humphrey 24-2 points.")
    elif any(progression.changes):
        notes.append(phrase("Retest limits: {}.", shipped_retest_limits().source))
    return notes


def _visit_notes(visits: Sequence[SeriesVisit]) -> list[str]:
    marked = {
        "The strategy changed, which can shift the values by a decibel or more": [
            f"{visit.when} ({visit.analysed.test.strategy})" for visit in visits if visit.strategy_changed
        ],
        "Counted though flagged as unreliable": [
            str(visit.when) for visit in visits if visit.counted and visit.analysed.reliability_flags
        ],
        "Left out for false positives over 15%": [
            str(v.when) for v in visits if v.role is SeriesRole.UNRELIABLE
        ],
        "Left out": [
            f"{v.when}{f' ({v.reason})' * bool(v.reason)}" for v in visits if v.role is SeriesRole.LEFT_OUT
        ],
        "Not counted, having too few point values": [
            str(v.when) for v in visits if v.role is SeriesRole.INCOMPLETE
        ],
    }
    return [phrase("{}: {}.", what, _some(which)) for what, which in marked.items() if which]


def _some(names: Sequence[str]) -> str:
    first = joined(", ", names[:_NAMED_TESTS])
    return phrase("{} and {} more", first, len(names) - _NAMED_TESTS) if names[_NAMED_TESTS:] else first
