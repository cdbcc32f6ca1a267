"""Splits one series of B-scans into its lines and its rings, as the Spectralis' glaucoma scan needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Scan
from vfdesk.formats.oct.common import PendingScan, pattern_of
from vfdesk.perimetry.grids import Floats

_ROUNDNESS = 0.1  # how far a ring's radius may vary


@dataclass(frozen=True, slots=True)
class JoinedSeries:
    """A series whose B-scans each have a number in their file, by which libraries of 0.1.0 know them."""

    read: PendingScan
    count: int

    def __call__(self) -> Reading[Scan]:
        return self.read()


def is_round(path: Floats) -> bool:
    radii = np.linalg.norm(path - path.mean(axis=0), axis=1)
    return bool(np.ptp(radii) < _ROUNDNESS * radii.mean())


def parts_of(series: Scan) -> dict[str, Scan]:
    """The series' parts by name; empty if it is one scan. The innermost ring comes last, so it is shown."""
    paths_mm = series.paths_mm
    if paths_mm is None or len(paths_mm) == 1:
        return {}
    rings = [place for place, path in enumerate(paths_mm) if is_round(path)]
    diameters_mm = {place: float(np.ptp(paths_mm[place, :, 0])) for place in rings}
    lines = [place for place in range(len(paths_mm)) if place not in diameters_mm]
    parts = {"lines": with_only_bscans(series, lines)} if lines and rings else {}
    for place in sorted(rings, key=lambda each: -diameters_mm[each]):
        is_outer = diameters_mm[place] > 1.05 * min(diameters_mm.values())
        parts[f"ring at B-scan {place + 1}"] = replace(
            with_only_bscans(series, [place]), is_outer_ring=is_outer
        )
    return parts


def with_only_bscans(series: Scan, places: Sequence[int]) -> Scan:
    """A scan of just these B-scans.

    Its spacing is taken from the paths, since the one spacing in a header does not hold for a ring among
    lines.
    """
    chosen, lateral_mm = list(places), series.lateral_mm_per_px
    paths_mm = None if series.paths_mm is None else series.paths_mm[chosen]
    if paths_mm is not None:
        lateral_mm = float(np.median(np.linalg.norm(np.diff(paths_mm[0], axis=0), axis=1)))
    return replace(
        series,
        pattern=pattern_of(len(chosen), paths_mm is not None and is_round(paths_mm[0])),
        bscans=series.bscans[chosen],
        lateral_mm_per_px=lateral_mm,
        paths_mm=paths_mm,
        layers_px={layer: depths_px[chosen] for layer, depths_px in series.layers_px.items()},
    )
