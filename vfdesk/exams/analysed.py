"""A test or an estimate together with its analysis: what the single-field page shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, FieldEstimate, Sides
from vfdesk.exams.field_test import FieldTest
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import Floats, hemifield_difference_db
from vfdesk.perimetry.logistic import sigmoid


class Figure(StrEnum):
    """The parts of its own analysis that a perimeter's file may hold."""

    MD = "md"
    PSD = "psd"
    VFI = "vfi"
    HEMIFIELD = "hemifield"
    DEVIATIONS = "deviations"
    LEVELS = "levels"


@dataclass(frozen=True, slots=True, eq=False)
class AnalysedTest:
    test: FieldTest
    analysis: FieldAnalysis | None  # None for a summary without points
    norms: str  # names the normal values used; empty without any
    reliability_flags: tuple[str, ...]
    notes: tuple[str, ...]  # what is missing, and why
    from_device: tuple[Figure, ...] = ()  # those in `analysis` that are the perimeter's own
    computed: "AnalysedTest | None" = None  # the analysis from the thresholds alone, where it differs


@dataclass(frozen=True, slots=True, eq=False)
class AnalysedEstimate:
    """An estimate with its analysis. Deviations are NaN for a kind of field without normal values."""

    estimate: FieldEstimate
    analysis: FieldAnalysis  # without a stage: `chances` stands in its place
    norms: str
    chances: Mapping[str, float]  # of each stage or, without normal values, each band
    notes: tuple[str, ...]  # the one that matters most comes first
    made: FieldEstimate  # as the model made it, before any conversion or recalibration

    @property
    def chances_title(self) -> str:
        return "Chance of each stage" if self.analysis.has_deviations else "Chance of each MS band"

    @property
    def normal_db(self) -> Floats:
        return self.estimate.field.db - self.analysis.td_db

    @property
    def md_quantiles_db(self) -> Floats:
        """The quantiles of MD, at `MS_QUANTILE_LEVELS`."""
        return self.estimate.ms_quantiles_db - self.estimate.field.mean_sensitivity_db + self.analysis.md_db

    @property
    def md_interval_db(self) -> tuple[float, float]:
        low, high = np.interp([0.05, 0.95], MS_QUANTILE_LEVELS, self.md_quantiles_db)
        return float(low), float(high)

    @property
    def hemifield_db(self) -> float:
        """Superior less inferior deviation: negative where the superior hemifield is the worse."""
        analysis = self.analysis
        values_db = analysis.td_db if analysis.has_deviations else analysis.field.db
        return hemifield_difference_db(analysis.field.grid, values_db)

    @property
    def hemifield_margin_db(self) -> float:
        """Half the width of the 90% interval of `hemifield_db`."""
        estimate = self.estimate
        return (estimate.sides or Sides()).width_share * float(np.nanmean(estimate.high_db - estimate.low_db))

    @property
    def superior_worse(self) -> float:
        """The chance that the superior hemifield is worse. No calibration supports more than 2% to 98%."""
        logit = -(self.estimate.sides or Sides()).sharpness * self.hemifield_db / self.hemifield_margin_db
        return float(np.clip(sigmoid(logit), 0.02, 0.98))
