"""A field that a perimeter measured."""

import datetime as dt
import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Grid, Indices, Scale
from vfdesk.perimetry.reliability import (
    FALSE_POSITIVE_LIMIT,
    HIGHEST_PLAUSIBLE_DB,
    MLEDL_LIMIT,
    reliability_flags,
)


class LeftOutReason(StrEnum):
    FALSE_POSITIVES = "false positives over 15%"  # the only reason that the program gives by itself
    UNRELIABLE = "unreliable"
    LEARNING = "learning effect"
    ARTEFACT = "lid or lens rim artefact"
    REFRACTION = "wrong trial lens"
    UNWELL = "tired or unwell"
    OTHER_DISEASE = "other eye disease"
    OTHER = "another reason"


@dataclass(frozen=True, slots=True)
class Reliability:
    """Shares from 0 to 1; None where the file does not say."""

    false_positives: float | None = None
    false_negatives: float | None = None
    fixation_losses: float | None = None

    @property
    def is_too_low(self) -> bool:
        """Many false positives lift the whole field, so such a test counts only if a person says so."""
        return (self.false_positives or 0) > FALSE_POSITIVE_LIMIT


class ReliabilityLimits(StrEnum):
    """Which tests stay out of a cohort or a round."""

    STANDARD = "standard"
    MLEDL = "mledl"  # not the default: false negatives rise with damage, so it drops advanced eyes

    @property
    def in_words(self) -> str:
        if self is ReliabilityLimits.STANDARD:
            return LeftOutReason.FALSE_POSITIVES.value
        return "false positives or negatives over 30%"

    def exceeded_by(self, rates: Reliability) -> bool:
        if self is ReliabilityLimits.STANDARD:
            return rates.is_too_low
        return max(rates.false_positives or 0, rates.false_negatives or 0) > MLEDL_LIMIT


@dataclass(frozen=True, slots=True, eq=False)
class DeviceFigures:
    """The perimeter's own analysis, as its file gives it. Arrays follow the grid, in right-eye form."""

    mean_deviation_db: float | None = None  # negative with loss, whatever the maker's sign
    psd_db: float | None = None
    vfi_percent: float | None = None
    hemifield: str = ""
    total_deviation_db: Floats | None = None
    pattern_deviation_db: Floats | None = None
    # Levels are in percent, as `norms.levels_percent` gives them. An index may also be at 10.
    mean_deviation_level: float | None = None
    psd_level: float | None = None
    total_deviation_levels: Floats | None = None
    pattern_deviation_levels: Floats | None = None

    def at(self, places: Indices) -> "DeviceFigures":
        maps: dict[str, Any] = {name: getattr(self, name) for name in POINTWISE_FIGURES}
        maps = {name: None if each is None else each[places] for name, each in maps.items()}
        return replace(self, **maps)


POINTWISE_FIGURES = (
    "total_deviation_db",
    "pattern_deviation_db",
    "total_deviation_levels",
    "pattern_deviation_levels",
)


@dataclass(frozen=True, slots=True, eq=False)
class FieldTest:
    grid: Grid
    scale: Scale
    field: Field | None  # None in a summary export, which holds indices and no points
    age_years: float | None = None
    time_of_day: dt.time | None = None
    strategy: str = ""
    duration_s: float | None = None
    perimeter: str = ""
    reliability: Reliability = Reliability()
    normal_db: Floats | None = None  # the device's age-matched normal values
    device_figures: DeviceFigures | None = None

    @property
    def flags(self) -> tuple[str, ...]:
        rates = self.reliability
        too_high = int((self.field.db > HIGHEST_PLAUSIBLE_DB).sum()) if self.field else 0
        return reliability_flags(
            rates.false_positives, rates.fixation_losses, rates.false_negatives, too_high
        )

    @property
    def is_unreliable(self) -> bool:
        return self.reliability.is_too_low

    @property
    def fingerprint(self) -> str:
        """Is equal for one test in any format, as it hashes only the values, to a tenth of a decibel."""
        if self.field:
            values = np.where(self.field.not_seen, -1.0, self.field.db)
        else:
            figures = self.device_figures
            indices = (figures.mean_deviation_db, figures.psd_db, figures.vfi_percent) if figures else ()
            values = np.array(indices, dtype=float)
        tenths = np.nan_to_num(values * 10, nan=9999).round().astype("<i2")
        return hashlib.sha256(f"{self.scale.value} {self.grid.name}".encode() + tenths.tobytes()).hexdigest()
