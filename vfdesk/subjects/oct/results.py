"""An estimate that a policy fused from two sources, and what explains it."""

from dataclasses import dataclass

import numpy as np

from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.explanation import Maps
from vfdesk.exams.scan import Pixels
from vfdesk.perimetry.grids import Floats

ANGLE_BINS = 24  # of the structure-function map, from 0° temporal through 90° superior


@dataclass(frozen=True, slots=True, eq=False)
class Fusion:
    soft: FieldEstimate  # each point weighted by the policy's choice: the one that is reported
    hard: FieldEstimate  # each point from the preferred source alone
    image: FieldEstimate
    oct: FieldEstimate
    image_name: str
    oct_name: str

    @property
    def choice(self) -> Floats:
        assert self.soft.choice is not None
        return self.soft.choice


@dataclass(frozen=True, slots=True, eq=False)
class SourceMaps:
    """How far each point of one source's field rises, in dB, when a part of that source is hidden."""

    name: str
    picture: Pixels  # height × width × RGB, unmirrored
    maps_db: Maps  # points × rows × columns, stretched over the picture; 0 for the blind spot
    runs_round_disc: bool  # from left to right: temporal, superior, nasal, inferior

    @property
    def top_db(self) -> float:
        """The end of the colour scale that its maps share."""
        return max(float(f"{np.abs(self.maps_db).max():.2g}"), 0.1)


@dataclass(frozen=True, slots=True, eq=False)
class Occlusions:
    image: SourceMaps
    oct: SourceMaps
    peaks_deg: Floats  # where round the disc each point's map peaks; NaN for the blind spot
    peaks_from: str  # the name of the source whose maps they are
    cohort_peaks: Floats | None  # points × ANGLE_BINS: the shares of the model's held-out eyes
