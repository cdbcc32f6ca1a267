"""What the OCT readers share: limits, checks of a header's numbers, and the paths of B-scans."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Pixels, Scan, ScanPattern, line_path_mm, ring_path_mm
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase

# The other files that an export needs, under the names or UIDs by which it refers to them.
Companions = Mapping[str, Path]
# One scan of a file, still to be read, so that a bad one does not stop the others.
PendingScan = Callable[[], Reading[Scan]]

MAX_SCAN_MB = 2000
MAX_SIDE_PX = 8192
MAX_BSCANS = 2048
MAX_MEGAVOXELS = 400
MAX_SCANS = 2048
MAX_FILE_MEGAVOXELS = 1000  # of all its scans: what the largest E2E file can hold
EXPORT_AGAIN = "Export or copy it again"
SPECTRALIS = "Heidelberg Spectralis"
USUAL_DEVICES = (SPECTRALIS, "Zeiss Cirrus", "Topcon", "Optovue", "Nidek", "Canon")

_SPACING_LIMITS_MM = (1e-4, 1.0)
_DEEPEST_PIXEL_MM = 0.05  # over ten times that of any device
_FARTHEST_MM = 100


def check_shape(count: int, depth_px: int, ascans: int) -> None:
    """Refuses an impossible or oversized scan. Call it before allocating any pixels."""
    stated = f"{count} B-scans of {ascans} × {depth_px} pixels"
    if not (1 <= count <= MAX_BSCANS and 2 <= depth_px <= MAX_SIDE_PX and 2 <= ascans <= MAX_SIDE_PX):
        raise RefusalError(phrase("The scan's header is damaged: it states {}", stated), EXPORT_AGAIN)
    if count * depth_px * ascans > MAX_MEGAVOXELS * 1_000_000:
        raise RefusalError(
            phrase(
                "The scan is too large: it has {}, and the limit is {} million in all", stated, MAX_MEGAVOXELS
            ),
            "Export a less dense scan",
        )


def spacing_mm(stated_mm: float | None) -> float | None:
    """A checked pixel spacing, or None. Devices write 0 for a spacing that they do not know."""
    if not stated_mm:
        return None
    if not _SPACING_LIMITS_MM[0] <= stated_mm <= _SPACING_LIMITS_MM[1]:
        raise RefusalError(
            phrase("The scan's header is damaged: it states pixels of {:g} mm", stated_mm), EXPORT_AGAIN
        )
    return float(stated_mm)


def depth_spacing_mm(stated_mm: float | None) -> float | None:
    """The axial spacing, which is checked more strictly because every thickness rests on it."""
    if (axial_mm := spacing_mm(stated_mm)) and axial_mm > _DEEPEST_PIXEL_MM:
        raise RefusalError(
            phrase("The scan states pixels {:g} mm deep, which no OCT has", axial_mm), EXPORT_AGAIN
        )
    return axial_mm


def spacing_pair_mm(x_mm: float | None, y_mm: float | None) -> tuple[float, float] | None:
    across, down = spacing_mm(x_mm), spacing_mm(y_mm)
    return (across, down) if across and down else None


def bscan_paths_mm(ends_mm: Floats, are_rings: Iterable[bool], ascans: int) -> Floats | None:
    """Each A-scan's position, from B-scans × 2 ends × (x, y). A ring's second end is its centre."""
    if not _are_positions(ends_mm):
        return None
    return np.array(
        [
            (ring_path_mm if is_ring else line_path_mm)(start, end, ascans)
            for is_ring, (start, end) in zip(are_rings, ends_mm, strict=True)
        ]
    )


def _are_positions(ends_mm: Floats) -> bool:
    """A device that knows no positions writes zeros, or its mark for missing."""
    return bool((np.abs(ends_mm) < _FARTHEST_MM).all() and (ends_mm[:, 0] != ends_mm[:, 1]).any(axis=1).all())


def boundary_px(stated_px: NDArray[np.floating], depth_px: int) -> Floats:
    """A layer boundary, with NaN where it is missing.

    Every format marks that by a depth outside the image.
    """
    inside = (stated_px >= 0) & (stated_px <= depth_px)
    return np.where(inside, stated_px, np.nan).astype(float)


def displayed(linear: NDArray[np.floating]) -> Pixels:
    """Heidelberg stores reflectivity from 0 to 1, and shows its fourth root. Larger values mean no data."""
    known = np.where((linear >= 0) & (linear <= 1), linear, 0)
    return (np.sqrt(np.sqrt(known)) * 255).round().astype(np.uint8)


def pattern_of(count: int, is_ring: bool) -> ScanPattern:
    return ScanPattern.VOLUME if count > 1 else ScanPattern.RING if is_ring else ScanPattern.LINE
