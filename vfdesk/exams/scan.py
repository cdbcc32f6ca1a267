"""OCT scans, and the thickness of the nerve fibre layer round the disc.

Positions are millimetres from the infrared image's top left corner, x to the right and y down. Angles round
the disc run from 0° temporal through 90° superior in both eyes, so nothing here is mirrored for a left eye.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.imaging.thickness_map import ThicknessMap
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import joined, phrase

Pixels = NDArray[np.uint8]
Arc = tuple[float, float]  # from and to, in degrees round the disc

QUADRANTS: dict[str, Arc] = {
    "temporal": (-45, 45),
    "superior": (45, 135),
    "nasal": (135, 225),
    "inferior": (225, 315),
}
RNFL_INPUTS = ("rnfl_mean", *(f"rnfl_{name}" for name in QUADRANTS))  # as columns, and as a model's inputs
SPECTRALIS_SECTORS: dict[str, Arc] = {
    "T": (-45, 45),
    "TS": (45, 85),
    "NS": (85, 125),
    "N": (125, 235),
    "NI": (235, 275),
    "TI": (275, 315),
}
RNFL_LIMITS_UM = (1.0, 400.0)
MEAN_TOLERANCE_UM = 5.0  # between a stated mean and that of its quadrants
LEAST_SEGMENTED_SHARE = 0.9  # an arc with less than this segmented gets no mean


class ScanPattern(Enum):
    RING = "ring-scan"
    LINE = "line-scan"
    VOLUME = "volume"  # any set of several B-scans
    MAP = "thickness-map"  # of the GCIPL: its one "B-scan" is a picture of the map

    @property
    def label(self) -> str:
        return "Thickness map" if self is ScanPattern.MAP else phrase("{} scan", self.name.capitalize())


class Layer(Enum):
    """The retina's boundaries from the vitreous down. RNFL to OPL are the lower edges of those layers."""

    ILM = "ILM"
    RNFL = "RNFL"
    GCL = "GCL"
    IPL = "IPL"
    INL = "INL"
    OPL = "OPL"
    ELM = "ELM"
    PR1 = "PR1"
    PR2 = "PR2"
    RPE = "RPE"
    BM = "BM"


@dataclass(frozen=True, slots=True, eq=False)
class Infrared:
    pixels: Pixels  # height × width, upright and unmirrored
    mm_per_px: tuple[float, float] | None = None  # in x and y


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """An OCT scan. None means that the file does not say."""

    pattern: ScanPattern
    bscans: Pixels  # B-scans × depth × A-scans, ready to show
    infrared: Infrared | None = None
    lateral_mm_per_px: float | None = None  # between A-scans
    axial_mm_per_px: float | None = None
    paths_mm: Floats | None = None  # B-scans × A-scans × (x, y): where each A-scan was taken
    layers_px: Mapping[Layer, Floats] = field(default_factory=dict)  # B-scans × A-scans; NaN where missing
    device: str = ""
    simulated: bool = False
    nominal_width: bool = False  # lateral millimetres come from degrees, as for an eye of average length
    gcipl: ThicknessMap | None = None  # of a thickness map
    tilt_deg: float | None = None  # from fovea to disc, where a thickness map states it
    is_outer_ring: bool = False  # one of the wider rings of a glaucoma scan

    def __post_init__(self) -> None:
        count, _, ascans = self.bscans.shape
        if (count > 1) != (self.pattern is ScanPattern.VOLUME):
            raise ValueError("a volume, and nothing else, has several B-scans")
        if any(rows.shape != (count, ascans) for rows in self.layers_px.values()):
            raise ValueError("a layer needs one depth for each A-scan")
        if self.paths_mm is not None and self.paths_mm.shape != (count, ascans, 2):
            raise ValueError("the paths need one position for each A-scan")

    def thickness_um(self, upper: Layer, lower: Layer) -> Floats | None:
        """The thickness as B-scans × A-scans, with NaN where a boundary is missing or the two cross."""
        if self.axial_mm_per_px is None or not {upper, lower} <= self.layers_px.keys():
            return None
        thickness_um = (self.layers_px[lower] - self.layers_px[upper]) * self.axial_mm_per_px * 1000
        return np.where(thickness_um >= 0, thickness_um, np.nan)


def line_path_mm(start_mm: Floats, end_mm: Floats, ascans: int) -> Floats:
    """The ends are the B-scan's edges, so the A-scans lie at the centres of its columns."""
    return start_mm + np.outer((np.arange(ascans) + 0.5) / ascans, end_mm - start_mm)


def ring_path_mm(start_mm: Floats, centre_mm: Floats, ascans: int) -> Floats:
    """A ring goes over the top first: clockwise in a right eye, anticlockwise in a left one."""
    offset = complex(*(start_mm - centre_mm))
    turns = np.radians(ring_angles_deg(ascans)) * (1 if offset.real < 0 else -1)
    points = offset * np.exp(1j * turns)
    return centre_mm + np.column_stack([points.real, points.imag])


def ring_angles_deg(ascans: int) -> Floats:
    return np.arange(ascans) * 360 / ascans


class RnflOrigin(Enum):
    SCAN = "scan"  # computed from a ring scan's layers
    PRINTOUT = "printout"
    TABLE = "table"


@dataclass(frozen=True, slots=True, eq=False)
class Rnfl:
    mean_um: float
    temporal_um: float
    superior_um: float
    nasal_um: float
    inferior_um: float
    origin: RnflOrigin
    device: str = ""  # empty if unknown. Devices differ by several µm
    profile_um: Floats | None = None  # at `ring_angles_deg`; NaN where missing

    def __post_init__(self) -> None:
        lowest, highest = RNFL_LIMITS_UM
        for name, value_um in self.values_um.items():
            if not lowest <= value_um <= highest:
                raise RefusalError(
                    phrase("The {} RNFL thickness of {:g} µm is not possible", name, value_um),
                    phrase("Give micrometres, from {:g} to {:g}", lowest, highest),
                )

    @property
    def quadrants_um(self) -> dict[str, float]:
        values_um = (self.temporal_um, self.superior_um, self.nasal_um, self.inferior_um)
        return dict(zip(QUADRANTS, values_um, strict=True))

    @property
    def values_um(self) -> dict[str, float]:
        return {"mean": self.mean_um} | self.quadrants_um

    def check_consistent(self) -> None:
        """Refuses a mean that is not that of the quadrants: one of the five values is then a slip."""
        expected_um = sum(self.quadrants_um.values()) / len(QUADRANTS)
        if abs(self.mean_um - expected_um) > MEAN_TOLERANCE_UM:
            raise RefusalError(
                phrase(
                    "The mean RNFL of {:.0f} µm is not its quadrants' mean, {:.0f} µm",
                    self.mean_um,
                    expected_um,
                ),
                "Check the five values",
            )

    @property
    def sectors_um(self) -> dict[str, float] | None:
        """The means of Spectralis's six sectors, given a profile. NaN where too little is segmented."""
        return None if self.profile_um is None else arc_means_um(self.profile_um, SPECTRALIS_SECTORS)


def in_arc(angles_deg: Floats | float, arc: Arc) -> NDArray[np.bool_]:
    return np.less((angles_deg - arc[0]) % 360, arc[1] - arc[0])


def arc_means_um(profile_um: Floats, arcs: Mapping[str, Arc]) -> dict[str, float]:
    def mean_um(values_um: Floats) -> float:
        known_um = values_um[np.isfinite(values_um)]
        is_enough = len(known_um) >= max(1, LEAST_SEGMENTED_SHARE * len(values_um))
        return float(known_um.mean()) if is_enough else np.nan

    angles_deg = ring_angles_deg(len(profile_um))
    return {name: mean_um(profile_um[in_arc(angles_deg, arc)]) for name, arc in arcs.items()}


def ring_rnfl(scan: Scan) -> Rnfl:
    """Measures the RNFL on a ring scan. Refuses a scan that cannot give all four quadrants."""
    if scan.pattern is not ScanPattern.RING:
        raise RefusalError(
            phrase("A {} has no RNFL sectors", scan.pattern.label.lower()), "Use a ring round the disc"
        )
    if scan.is_outer_ring:
        raise RefusalError(
            "The layer is thinner on a wider ring, so its values are not used", "Use the innermost ring"
        )
    remedy = "Check the segmentation on the device and export it again, or type the printout's values"
    if (thickness_um := scan.thickness_um(Layer.ILM, Layer.RNFL)) is None:
        raise RefusalError("The scan does not carry the nerve fibre layer's boundaries", remedy)
    quadrants_um = arc_means_um(thickness_um[0], QUADRANTS)
    if gaps := [name for name, value_um in quadrants_um.items() if np.isnan(value_um)]:
        raise RefusalError(
            phrase("The nerve fibre layer is not segmented all round ({})", joined(", ", gaps)), remedy
        )
    temporal, superior, nasal, inferior = quadrants_um.values()
    mean_um = (temporal + superior + nasal + inferior) / 4
    return Rnfl(mean_um, temporal, superior, nasal, inferior, RnflOrigin.SCAN, scan.device, thickness_um[0])


def rnfl_if_any(scan: Scan) -> Rnfl | None:
    try:
        return ring_rnfl(scan)
    except RefusalError:
        return None


@dataclass(frozen=True, slots=True)
class DatedRnfl:
    rnfl: Rnfl
    years_old: float = 0.0  # at the time that the field is estimated for
