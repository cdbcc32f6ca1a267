"""An eye's GCIPL map with its fovea and disc, and its thickness at the stimuli's ganglion cells.

Positions are those of `imaging.thickness_map`. A left eye is mirrored in `Landmarks`, and nowhere else.
"""

import cmath
import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Infrared, Layer, Scan, ScanPattern
from vfdesk.imaging import macular_landmarks as finding
from vfdesk.imaging.thickness_map import Positions, ThicknessMap, raster_map
from vfdesk.perimetry import displacement
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.phrases import phrase

AVERAGE_TILT_DEG = 6.83  # of 493 healthy eyes (Tong et al., Ophthalmic and Physiological Optics, 2022)
TILT_LIMITS_DEG = (-20.0, 30.0)
USUAL_DISC_DISTANCE_MM = 4.4
_LEAST_SEGMENTED_SHARE = 0.75  # of a stimulus's area
_THICKEST_MACULAR_RNFL_UM = 55.0  # some 25 µm is usual round the fovea, and 100 round the disc
_THICKEST_GCIPL_UM = 250.0  # over twice that of any healthy eye
_PLAUSIBLE_UM = (15.0, 150.0)  # of the median point
_CENTRES_DEG = displacement.on_retina_deg(MACULAR_GRID.xy_deg)
_USE_MACULA = "Use a volume centred on the fovea"


class Origin(Enum):
    FOUND = "found"
    PLACED = "placed"
    STATED = "stated"  # by the file's tilt
    ASSUMED = "assumed"


@dataclass(frozen=True, slots=True)
class Placement:
    """What a user has set. None leaves it to be found."""

    fovea_mm: complex | None = None
    disc_mm: complex | None = None
    tilt_deg: float | None = None  # stands in for the disc


@dataclass(frozen=True, slots=True)
class Landmarks:
    eye: Eye
    fovea_mm: complex
    disc_mm: complex
    fovea_origin: Origin
    disc_origin: Origin

    @property
    def tilt_deg(self) -> float:
        """Positive where the disc lies above the fovea, as it usually does."""
        offset_mm = self.disc_mm - self.fovea_mm
        return math.degrees(math.atan2(-offset_mm.imag, offset_mm.real * self.eye.x_sign))

    def cells_mm(self, cones_deg: Positions) -> Positions:
        """Where on the image the ganglion cells of those places on the retina lie."""
        cells_mm = displacement.cells_mm(cones_deg, self.tilt_deg)
        return self.fovea_mm + cells_mm.real * self.eye.x_sign - 1j * cells_mm.imag

    def outlines_mm(self) -> Positions:
        return self.cells_mm(displacement.stimulus_outlines_deg(_CENTRES_DEG))


def disc_at_tilt_mm(eye: Eye, fovea_mm: complex, tilt_deg: float) -> complex:
    offset_mm = cmath.rect(USUAL_DISC_DISTANCE_MM, math.radians(tilt_deg))
    return fovea_mm + complex(offset_mm.real * eye.x_sign, -offset_mm.imag)


@dataclass(frozen=True, slots=True, eq=False)
class Macula:
    eye: Eye
    gcipl: ThicknessMap
    rnfl: ThicknessMap | None = None
    infrared: Infrared | None = None
    stated_tilt_deg: float | None = None
    device: str = ""
    simulated: bool = False


def macula_of(scan: Scan, eye: Eye) -> Macula:
    """Takes the thickness maps from a scan, and keeps none of its B-scans."""
    if scan.gcipl is not None:
        return Macula(eye, scan.gcipl, None, None, scan.tilt_deg, scan.device, scan.simulated)
    if scan.pattern is not ScanPattern.VOLUME:
        what = "a ring scan round the disc" if scan.pattern is ScanPattern.RING else "a single line"
        raise RefusalError(phrase("The scan is {}, which does not cover the macula", what), _USE_MACULA)
    gcipl_um, rnfl_um = scan.thickness_um(Layer.RNFL, Layer.IPL), scan.thickness_um(Layer.ILM, Layer.RNFL)
    if gcipl_um is None:
        raise RefusalError(
            "The volume lacks the layers: the lower edges of the RNFL and of the inner plexiform layer",
            "Segment all layers on the device and export it again, or give a thickness map",
        )
    if scan.paths_mm is None:
        raise RefusalError(
            "The file does not say where each B-scan lies, so upper and lower could be confused",
            "Export it as .vol or XML, or give a thickness map",
        )
    rnfl = None if rnfl_um is None else raster_map(rnfl_um, scan.paths_mm)
    # Where a device finds no layer, it may write 0 for a boundary, or put the two on one another.
    is_segmented = (gcipl_um > 0) & (gcipl_um < _THICKEST_GCIPL_UM)
    gcipl = raster_map(np.where(is_segmented, gcipl_um, np.nan), scan.paths_mm)
    return Macula(eye, gcipl, rnfl, scan.infrared, None, scan.device, scan.simulated)


def locate(macula: Macula, placed: Placement) -> Landmarks:
    fovea_mm = _found_fovea_mm(macula) if placed.fovea_mm is None else placed.fovea_mm
    if macula.rnfl is not None:
        rnfl_um = finding.circles_um(macula.rnfl, np.array([fovea_mm]), (1.2, 1.5))[0]
        if rnfl_um > _THICKEST_MACULAR_RNFL_UM:
            raise RefusalError(
                phrase(
                    "The scan seems to be of the disc: the RNFL round its hollow is {:.0f} µm thick", rnfl_um
                ),
                _USE_MACULA,
            )
    disc_mm, origin = _disc(macula, fovea_mm, placed)
    fovea_origin = Origin.FOUND if placed.fovea_mm is None else Origin.PLACED
    landmarks = Landmarks(macula.eye, fovea_mm, disc_mm, fovea_origin, origin)
    if not TILT_LIMITS_DEG[0] <= landmarks.tilt_deg <= TILT_LIMITS_DEG[1]:
        side = "right" if macula.eye is Eye.RIGHT else "left"
        raise RefusalError(
            phrase("A tilt of {:.0f}° from fovea to disc is not possible", landmarks.tilt_deg),
            phrase("Check the eye: the disc of {} lies to the {} of the fovea", macula.eye.value, side),
        )
    return landmarks


def _found_fovea_mm(macula: Macula) -> complex:
    hollow_mm = finding.deepest_hollow_mm(macula.gcipl)
    if hollow_mm is None:
        raise RefusalError(
            "The scan shows no foveal pit", "Use a volume centred on the fovea, or place the fovea yourself"
        )
    if not finding.is_foveal(macula.gcipl, hollow_mm):
        raise RefusalError(
            "The scan seems to be of the disc: its hollow is too wide for a fovea", _USE_MACULA
        )
    return hollow_mm


def _disc(macula: Macula, fovea_mm: complex, placed: Placement) -> tuple[complex, Origin]:
    eye, infrared = macula.eye, macula.infrared
    if placed.disc_mm is not None:
        return placed.disc_mm, Origin.PLACED
    for tilt_deg, origin in ((placed.tilt_deg, Origin.PLACED), (macula.stated_tilt_deg, Origin.STATED)):
        if tilt_deg is not None:
            return disc_at_tilt_mm(eye, fovea_mm, tilt_deg), origin
    if infrared and infrared.mm_per_px:
        sought = (infrared.pixels, infrared.mm_per_px, fovea_mm)
        if (disc_mm := finding.find_disc_mm(*sought, eye.x_sign)) is not None:
            return disc_mm, Origin.FOUND
        if finding.find_disc_mm(*sought, -eye.x_sign) is not None:
            raise RefusalError(
                phrase("The disc lies on the side that it has in {}, not in {}", eye.other.label, eye.label),
                "Check which eye it is, or place the disc yourself",
            )
    return disc_at_tilt_mm(eye, fovea_mm, AVERAGE_TILT_DEG), Origin.ASSUMED


def stimulus_means_um(macula: Macula, landmarks: Landmarks, as_if_tilt_deg: float | None = None) -> Floats:
    """The mean thickness under each stimulus of `MACULAR_GRID`; NaN off the scan.

    The grid is level, as the perimeter shows it to an upright head. With `as_if_tilt_deg` it is turned, to
    meet the anatomy as it would in an eye of that tilt.
    """
    turn_deg = 0.0 if as_if_tilt_deg is None else landmarks.tilt_deg - as_if_tilt_deg
    areas_deg = displacement.stimulus_areas_deg(_CENTRES_DEG) * np.exp(1j * np.radians(turn_deg))
    return finding.known_mean(macula.gcipl.at(landmarks.cells_mm(areas_deg)), _LEAST_SEGMENTED_SHARE)


def measure_um(macula: Macula, landmarks: Landmarks) -> Floats:
    """The thickness at each point. Refuses a scan that gives fewer than half of them."""
    um = stimulus_means_um(macula, landmarks)
    if 2 * (covered := int(np.isfinite(um).sum())) < len(um):
        raise RefusalError(
            phrase("The scan covers only {} of the {} points with segmented layers", covered, len(um)),
            "Use a segmented volume of at least 20° × 20°, centred on the fovea",
        )
    if not _PLAUSIBLE_UM[0] <= (median_um := np.nanmedian(um)) <= _PLAUSIBLE_UM[1]:
        raise RefusalError(
            phrase("A median thickness of {:.0f} µm is not that of the ganglion cell layers", median_um),
            "Check the segmentation, and that the values are GCIPL in micrometres",
        )
    return um
