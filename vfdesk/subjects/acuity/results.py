"""An estimated acuity with its heatmaps, and the rule for which input a scan can serve as.

An estimate has its own type, so that it cannot be filed as a measured `Acuity`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vfdesk.exams.acuity import Acuity, logmar_of_letters
from vfdesk.exams.estimate import INPUT_LABELS, ModelStamp
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import Layer, Pixels, Scan, ScanPattern
from vfdesk.imaging.macular_landmarks import find_disc_mm, is_on_disc
from vfdesk.phrases import phrase

# The inputs, under the names of their columns.
MACULA, DISC, PHOTO = INPUTS = ("macula", "disc", "image")


def inputs_text(names: tuple[str, ...]) -> str:
    return " + ".join(INPUT_LABELS[name] for name in names)


@dataclass(frozen=True, slots=True)
class AcuityEstimate:
    letters: float
    low: float  # of the 90% interval
    high: float
    model: ModelStamp
    inputs_used: tuple[str, ...]
    inputs_unused: tuple[str, ...] = ()  # given, but not taken by this model
    notes: tuple[str, ...] = ()

    @property
    def logmar(self) -> float:
        """The logMAR of the nearest whole letter, so that the notations shown together agree."""
        return logmar_of_letters(round(self.letters))

    @property
    def summary(self) -> str:
        return phrase("{:.0f} letters (90% interval {:.0f} to {:.0f})", self.letters, self.low, self.high)


@dataclass(frozen=True, slots=True, eq=False)
class AcuityHeatmap:
    """Grad-CAM on one input, with its sign: what each place adds to the estimate."""

    name: str
    pictures: Pixels  # frames × height × width × channels: the part that the model saw
    shares_letters: NDArray[np.float32]  # frames × rows × columns
    frame_numbers: tuple[int, ...]  # in the scan, from 1
    frame_count: int

    @property
    def pull_letters(self) -> NDArray[np.float32]:
        """Each place's share less the median share, scaled as if the whole input were like that place."""
        return (self.shares_letters - np.median(self.shares_letters)) * self.shares_letters.size

    @property
    def telling_frame(self) -> int:
        """The index of the frame that lowers the estimate most."""
        return int(self.pull_letters.min(axis=(1, 2)).argmin())


@dataclass(frozen=True, slots=True)
class DatedAcuity:
    acuity: Acuity
    when: VisitTime


@dataclass(frozen=True, slots=True, eq=False)
class AcuityVisit:
    eye: Eye
    when: VisitTime
    measured: DatedAcuity | None  # the nearest in time
    is_comparable: bool  # it was measured near enough to the visit to be set against the estimate
    all_measured: tuple[DatedAcuity, ...]
    estimate: AcuityEstimate | None = None
    refusal: str = ""  # why there is no estimate
    lacks_model: bool = False
    heatmaps: tuple[AcuityHeatmap, ...] = ()
    taken: Mapping[str, VisitTime] = field(default_factory=dict)  # when each input was taken
    refused_inputs: Mapping[str, str] = field(default_factory=dict)

    @property
    def compared_letters(self) -> float | None:
        return self.measured.acuity.letters if self.measured and self.is_comparable else None


_CUP_PX = 5
_THICKEST_MACULAR_RNFL_UM = 65.0  # of the median: some 30 µm is usual, and 100 round the disc


def site_of(scan: Scan) -> str | None:
    """Whether the scan is of the `MACULA` or the `DISC`. None if it may be of either."""
    if _has_ring(scan) or _has_layers_of_disc(scan):
        return DISC
    if scan.paths_mm is None or scan.infrared is None or scan.infrared.mm_per_px is None:
        return None
    sought = (scan.infrared.pixels, scan.infrared.mm_per_px, complex(*scan.paths_mm.mean(axis=(0, 1))))
    is_beside = any(find_disc_mm(*sought, side) is not None for side in (1, -1))
    # A haemorrhage at the fovea is a dark circle too, so with one in both places nothing is known.
    return None if is_beside == is_on_disc(*sought) else MACULA if is_beside else DISC


def _has_ring(scan: Scan) -> bool:
    """Whether any B-scan is a ring. A set of B-scans may be all rings, or a ring with a star."""
    if scan.pattern is ScanPattern.RING or scan.paths_mm is None:
        return scan.pattern is ScanPattern.RING
    gaps_mm = np.linalg.norm(scan.paths_mm[:, 0] - scan.paths_mm[:, -1], axis=1)
    return bool((gaps_mm < np.ptp(scan.paths_mm, axis=1).max(axis=1) / 4).any())


def _has_layers_of_disc(scan: Scan) -> bool:
    """Whether the scan's middle shows what no macula has: a cup, or a thick nerve fibre layer."""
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


@dataclass(frozen=True, slots=True)
class AcuityCase:
    case_id: str
    eye: Eye | None
    estimate: AcuityEstimate
    measured: Acuity | None
    heatmaps: list[AcuityHeatmap]
    simulated: bool
