"""What is true of a simulated patient. Each kind of examination is drawn from this, by a module of its own.

Angles run round the disc from 0° temporal through 90° superior.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from vfdesk.exams.history import Diagnosis
from vfdesk.exams.identity import Eye, Sex
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.nerve_fibres import wrapped_deg

_HEALTHY_SHARE = 0.2
_SPARED_FELLOW_SHARE = 0.15
_DEEPEST_DB = 36.0
_DB_PER_TENFOLD_LOSS = 24.0  # of axons: structure nears its floor while sensitivity is still falling
_VESSEL_ANGLES_DEG = (66, 88, 128, 165, 232, 268, 292)
_VESSEL_WIDTHS_MM = (0.1, 0.13, 0.08, 0.04, 0.08, 0.13, 0.1)


@dataclass(frozen=True, slots=True)
class Defect:
    """A wedge of lost bundles, which deepens and widens."""

    centre_deg: float
    half_width_deg: float
    depth_db: float
    growth_per_year: float  # a share of its first size

    def damage_db(self, disc_deg: Floats, years: float) -> Floats:
        size = 1 + self.growth_per_year * years
        away_deg = np.abs(wrapped_deg(disc_deg - self.centre_deg))
        return self.depth_db * size * np.exp(-((away_deg / (self.half_width_deg * size**0.5)) ** 3))


@dataclass(frozen=True, slots=True, eq=False)
class SimulatedEye:
    side: Eye
    defects: tuple[Defect, ...]
    diffuse_db: float
    height_db: float  # of the whole field, for reasons that no image shows
    turn_deg: float  # of its bundles from the average eye's
    build: float  # of its nerve fibre layer before any damage, as a share of the average
    disc_radius_mm: float
    cup_share: float  # of the disc's radius, before any damage
    vessels_deg: Floats
    vessel_widths_mm: Floats
    vessel_bends: Floats

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis.OPEN_ANGLE if self.defects else Diagnosis.NORMAL

    def damage_db(self, disc_deg: Floats, years: float) -> Floats:
        """The loss of the bundles that enter the disc at those angles."""
        total_db = sum((d.damage_db(disc_deg, years) for d in self.defects), np.zeros_like(disc_deg))
        return np.minimum(total_db + self.diffuse_db, _DEEPEST_DB)

    def surviving_share(self, disc_deg: Floats, years: float) -> Floats:
        return 10 ** (-self.damage_db(disc_deg, years) / _DB_PER_TENFOLD_LOSS)

    def rnfl_um(self, disc_deg: Floats, years: float) -> Floats:
        """The thickness on the scanned ring: a double hump of axons, over glia that no damage removes."""
        own_deg = disc_deg - self.turn_deg
        axons_um = 42 + 78 * _hump(own_deg, 76, 30) + 90 * _hump(own_deg, 284, 27)
        axons_um += 22 * (_hump(own_deg, 120, 22) + _hump(own_deg, 243, 20))
        return 28 + self.build * axons_um * self.surviving_share(disc_deg, years)


@dataclass(frozen=True, slots=True)
class SimulatedPatient:
    patient_id: str
    age_years: float  # at the first visit
    sex: Sex
    eyes: tuple[SimulatedEye, ...]


def random_patient(patient_id: str, rng: Generator) -> SimulatedPatient:
    """The two eyes share their build and, loosely, how far the disease has gone."""
    age_years = round(float(np.clip(rng.normal(66, 11), 30, 88)), 1)
    severity = 0.0 if rng.random() < _HEALTHY_SHARE else rng.uniform(0.15, 1)
    build, radius_mm = rng.normal(1 - 0.002 * (age_years - 66), 0.06), rng.normal(0.85, 0.06)
    spared = rng.choice(2) if rng.random() < _SPARED_FELLOW_SHARE else None
    eyes = (
        _random_eye(side, 0 if place == spared else severity * rng.uniform(0.6, 1.25), build, radius_mm, rng)
        for place, side in enumerate(Eye)
    )
    return SimulatedPatient(patient_id, age_years, list(Sex)[rng.choice(2)], tuple(eyes))


def _random_eye(side: Eye, severity: float, build: float, radius_mm: float, rng: Generator) -> SimulatedEye:
    turn_deg, vessels = rng.normal(0, 4), len(_VESSEL_ANGLES_DEG)
    # Glaucoma takes the poles first, and the lower more often than the upper.
    poles_deg = (283, 72) if rng.random() < 0.6 else (72, 283)
    count = (1 + (rng.random() < severity)) if severity else 0
    defects = tuple(
        Defect(
            centre_deg=pole_deg + turn_deg + rng.normal(0, 16),
            half_width_deg=rng.uniform(14, 26) + 38 * severity * rng.random(),
            depth_db=rng.uniform(5, 12) + 28 * severity * rng.uniform(0.5, 1),
            growth_per_year=rng.exponential(0.04),
        )
        for pole_deg in poles_deg[:count]
    )
    return SimulatedEye(
        side=side,
        defects=defects,
        diffuse_db=5 * severity**2 * rng.random(),
        height_db=rng.normal(0, 1.1),
        turn_deg=turn_deg,
        build=build + rng.normal(0, 0.02),
        disc_radius_mm=radius_mm + rng.normal(0, 0.02),
        cup_share=rng.normal(0.35, 0.04),
        vessels_deg=_VESSEL_ANGLES_DEG + rng.normal(turn_deg, 6, vessels),
        vessel_widths_mm=_VESSEL_WIDTHS_MM * rng.uniform(0.8, 1.2, vessels),
        vessel_bends=rng.normal(0, 1, vessels),
    )


def _hump(angles_deg: Floats, centre_deg: float, width_deg: float) -> Floats:
    return np.exp(-0.5 * (wrapped_deg(angles_deg - centre_deg) / width_deg) ** 2)
