"""Whether a scan is of the disc or of the macula, as far as the scan itself shows it."""

import numpy as np

from vfdesk.exams.acuity.estimate import DISC, MACULA
from vfdesk.exams.scan import Layer, Scan, ScanPattern
from vfdesk.imaging.macula.finding import find_disc_mm, is_on_disc

_CUP_PX = 5
_THICKEST_MACULAR_RNFL_UM = 65.0  # of the median: some 30 µm is usual, and 100 round the disc


def site_of(scan: Scan) -> str | None:
    """The input that it can serve as. None where it may be of either."""
    if _has_ring(scan) or _has_layers_of_disc(scan):
        return DISC
    if scan.paths_mm is None or scan.infrared is None or scan.infrared.mm_per_px is None:
        return None
    sought = (scan.infrared.pixels, scan.infrared.mm_per_px, complex(*scan.paths_mm.mean(axis=(0, 1))))
    is_beside = any(find_disc_mm(*sought, side) is not None for side in (1, -1))
    # A haemorrhage at the fovea is a dark circle too, so with one in both places nothing is known.
    return None if is_beside == is_on_disc(*sought) else MACULA if is_beside else DISC


def _has_ring(scan: Scan) -> bool:
    """A set of B-scans may be rings, or a ring with a star."""
    if scan.pattern is ScanPattern.RING or scan.paths_mm is None:
        return scan.pattern is ScanPattern.RING
    gaps_mm = np.linalg.norm(scan.paths_mm[:, 0] - scan.paths_mm[:, -1], axis=1)
    return bool((gaps_mm < np.ptp(scan.paths_mm, axis=1).max(axis=1) / 4).any())


def _has_layers_of_disc(scan: Scan) -> bool:
    """In the scan's middle, what no macula has: a cup, or a thick nerve fibre layer."""
    ascans, layers = scan.bscans.shape[2], scan.layers_px
    middle = np.s_[:, ascans // 3 : -ascans // 3]
    if {Layer.ILM, Layer.BM} <= layers.keys():
        below_bruch_px = (layers[Layer.ILM] - layers[Layer.BM])[middle]
        if np.mean(below_bruch_px > _CUP_PX) > 0.02:
            return True
    rnfl_um = scan.thickness_um(Layer.ILM, Layer.RNFL)
    if rnfl_um is None or not np.isfinite(rnfl_um[middle]).any():
        return False
    return bool(np.nanmedian(rnfl_um[middle]) > _THICKEST_MACULAR_RNFL_UM)
