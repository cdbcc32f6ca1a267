"""RNFL by quadrant and the macular ganglion cell layers over time."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.clinic.alerts.care import RNFL_AGEING_UM_PER_YEAR
from vfdesk.clinic.pairing import SAME_VISIT_YEARS
from vfdesk.clinic.summary import by_latest_device, rnfl_series, thickness_trend
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.overview_line import Line, Tone
from vfdesk.exams.series_wording import rate
from vfdesk.exams.tracks import Track, TrackReading, Tracks, trend_line
from vfdesk.exams.wording import number
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, StoredGcipl
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.perimetry.progression import MIN_TESTS, MIN_YEARS
from vfdesk.perimetry.trends import Trend
from vfdesk.phrases import joined, phrase
from vfdesk.subjects.macula.clinic.charts import load_macula, macular_scans, placement_of
from vfdesk.subjects.macula.results.measurement import locate, measure_um


@dataclass(frozen=True, slots=True, eq=False)
class Gcipl:
    when: VisitTime
    device: str
    um: Floats  # under each point of the macular grid


def gcipl_series(library: Library, chart: Chart, eye: Eye) -> tuple[Gcipl, ...]:
    """The GCIPL at each visit, by the latest device. It reads every macular scan of the eye."""
    found = []
    for scan in (each for each in macular_scans(chart, eye) if not each.left_out):
        with suppress(RefusalError):  # a volume of the disc, or one without layers
            macula = load_macula(library, scan)
            found.append(
                Gcipl(scan.when, macula.device, measure_um(macula, locate(macula, placement_of(scan))))
            )
    return by_latest_device([(each.when, each.device, each) for each in found])


def stated_gcipl_series(chart: Chart, eye: Eye) -> tuple[StoredGcipl, ...]:
    own = [each for each in chart.stated_gcipl if each.eye is eye and not each.left_out]
    return by_latest_device([(each.when, each.gcipl.device, each) for each in own])


def structure_over_time(library: Library, chart: Chart, eye: Eye) -> tuple[Tracks, list[Line]]:
    rnfl, gcipl = rnfl_series(chart, eye), gcipl_series(library, chart, eye)
    tracks, trends, lines = list[Track](), list[Trend | None](), list[Line]()

    def add(name: str, readings: Sequence[TrackReading]) -> Trend | None:
        trend = thickness_trend([each.when for each in readings], [each.value for each in readings])
        trends.append(trend)
        tracks.append(Track(name, "µm", 30, readings, trend_line(trend)))
        lines.append(_change(tracks[-1], trend))
        return trend

    for part in ("mean", "superior", "inferior", "temporal", "nasal") if rnfl else ():
        readings = [TrackReading(each.when, each.rnfl.values_um[part]) for each in rnfl]
        trend = add(f"{part.capitalize()} RNFL", readings)
        if part == "mean" and trend:
            beyond = rate(replace(trend, per_year=trend.per_year + RNFL_AGEING_UM_PER_YEAR), "µm")
            lines.append(Line(phrase("Allowing {:g} µm a year for age: {}", RNFL_AGEING_UM_PER_YEAR, beyond)))
    if gcipl:
        # Only the points that every scan covers count, or a smaller scan would look like a change.
        shared = np.isfinite([each.um for each in gcipl]).all(axis=0)
        if shared.any():
            add("GCIPL", [TrackReading(each.when, float(each.um[shared].mean())) for each in gcipl])
        lines += _asymmetries(gcipl[-1], gcipl_series(library, chart, eye.other))
    # A report's mean is over the device's own ring, so it never joins the means of scans.
    if stated := stated_gcipl_series(chart, eye):
        add("Reported GCIPL", [TrackReading(each.when, each.gcipl.mean_um) for each in stated])
        latest = stated[-1].gcipl
        if parts := [
            phrase("{} {:.0f}", name, um) for name, um in latest.values_um.items() if name != "mean"
        ]:
            source = joined(", ", filter(None, (str(stated[-1].when), latest.device)))
            lines.append(Line(phrase("GCIPL on {}: {} µm", source, joined(", ", parts))))
    if not all(trends):
        needed = phrase("A rate needs {} scans over {:g} years, on one device.", MIN_TESTS, MIN_YEARS)
        lines.append(Line(needed, Tone.ASIDE))
    dated = any(track.readings[0].when.date for track in tracks)
    return Tracks(dated, [track for track in tracks if bool(track.readings[0].when.date) is dated]), lines


def _change(track: Track, trend: Trend | None) -> Line:
    first, last = track.readings[0], track.readings[-1]
    text = phrase("{} {:.0f} µm", track.name, last.value)
    if first is not last:
        text = phrase("{}, {} µm since {}", text, number(last.value - first.value, 0, sign="+"), first.when)
    return Line(joined("; ", (text, rate(trend, "µm"))) if trend else text)


def _mean_text(gaps_um: Floats) -> str:
    return number(float(np.nanmean(gaps_um)), 1, " µm", "+")


def _asymmetries(latest: Gcipl, fellows: Sequence[Gcipl]) -> Iterator[Line]:
    """Compares the halves and the eyes point by point, so a gap in one does not count as a difference."""
    # The upper retina serves the lower field.
    upper = MACULAR_GRID.xy_deg[:, 1] < 0
    gaps_um = (latest.um - latest.um[MACULAR_GRID.upside_down()])[upper]
    if np.isfinite(gaps_um).any():
        yield Line(phrase("GCIPL, superior less inferior retina: {}", _mean_text(gaps_um)))
    for fellow in fellows[-1:]:
        is_near = abs(fellow.when.axis_years - latest.when.axis_years) <= SAME_VISIT_YEARS
        if is_near and fellow.device == latest.device and np.isfinite(gaps_um := latest.um - fellow.um).any():
            yield Line(phrase("GCIPL, this eye less the other: {}", _mean_text(gaps_um)))
