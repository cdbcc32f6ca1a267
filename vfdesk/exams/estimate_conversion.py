"""Converts an estimate to another perimeter's pattern, or corrects it by a clinic's own tests."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, Evidence, FieldEstimate
from vfdesk.exams.wording import number
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, Floats, Grid, Scale
from vfdesk.perimetry.scale_conversion import crossing_weights
from vfdesk.phrases import phrase

_HIGHEST_DB = 40.0
_OTHER_PERIMETER = 1.1  # a conversion is this much less reliable than a retest (Anderson et al. 1989)
_CENTRE_ALONE = 1.4  # on GRAPE, the mean of the central 10° errs this much more than that of the whole field
_OTHER_POINTS_DB = 0.75  # the SD of a mean over points that were left out and recovered
_Z = np.array([NormalDist().inv_cdf(level) for level in MS_QUANTILE_LEVELS])


def converted_estimate(
    estimate: FieldEstimate, own_normal_db: Floats, grid: Grid, scale: Scale, normal_db: Floats
) -> FieldEstimate:
    """Converts through deviation from normal, since two perimeters' decibels are different scales."""
    own = estimate.field
    weights, errors_db = crossing_weights(own.grid, grid)
    widening = 1.0 if scale is own.scale else _OTHER_PERIMETER

    def carried(values: Floats) -> Floats:
        return grid.with_blind_spot(weights @ values[~own.grid.blind_spot])

    def margin_db(own_margin_db: Floats) -> Floats:
        return np.hypot(widening * carried(own_margin_db), _Z[94] * grid.with_blind_spot(errors_db))

    db = np.clip(normal_db + carried(own.db - own_normal_db), 0, _HIGHEST_DB)
    field = Field.from_values(grid, db, scale)
    offsets_db = (estimate.ms_quantiles_db - own.mean_sensitivity_db) * (
        _CENTRE_ALONE if grid is GRID_10_2 else 1
    )
    offsets_db = converted_offsets_db(offsets_db, scale is not own.scale)
    model = estimate.model
    return replace(
        estimate,
        field=field,
        low_db=np.clip(db - margin_db(own.db - estimate.low_db), 0, _HIGHEST_DB),
        high_db=np.clip(db + margin_db(estimate.high_db - own.db), 0, _HIGHEST_DB),
        ms_quantiles_db=np.clip(field.mean_sensitivity_db + offsets_db, 0, _HIGHEST_DB),
        choice=None if estimate.choice is None else carried(estimate.choice),
        model=replace(model, evidence=Evidence.DERIVED) if model.evidence is Evidence.CLINICAL else model,
    )


def converted_offsets_db(offsets_db: Floats, changes_perimeter: bool) -> Floats:
    """Widens the offsets from the estimated mean to its quantiles, for the error that a conversion adds."""
    offsets_db = offsets_db * (_OTHER_PERIMETER if changes_perimeter else 1)
    return np.sort(np.copysign(np.hypot(offsets_db, _Z * _OTHER_POINTS_DB), offsets_db))


@dataclass(frozen=True, slots=True)
class Recalibration:
    """A correction fitted to one clinic's pairs of estimate and test. The library stores these names."""

    source: str  # what the estimates were made from
    pattern: str
    scale: str
    models: tuple[str, ...]  # the checksums of the models whose estimates it corrects
    patients: int
    offset_db: float  # corrected MD = offset_db + slope × MD
    slope: float
    md_widening: float = 1.0
    point_widening: float = 1.0

    @property
    def name(self) -> str:
        return phrase("{} to {} {}", self.source, self.scale, self.pattern)

    @property
    def summary(self) -> str:
        offset = number(self.offset_db, 1, " dB", sign="+")
        return phrase("MD × {:.2f}, then {}, from {} patients", self.slope, offset, self.patients)

    def suits(self, estimate: FieldEstimate) -> bool:
        kind = (estimate.field.grid.name, estimate.field.scale.value)
        return estimate.model.checksum in self.models and kind == (self.pattern, self.scale)

    def applied(self, estimate: FieldEstimate, md_db: float) -> FieldEstimate:
        own = estimate.field
        db = np.clip(own.db + self.offset_db + (self.slope - 1) * md_db, 0, _HIGHEST_DB)
        field = Field.from_values(own.grid, db, own.scale)
        offsets_db = self.md_widening * (estimate.ms_quantiles_db - own.mean_sensitivity_db)
        return replace(
            estimate,
            field=field,
            low_db=np.clip(db + self.point_widening * (estimate.low_db - own.db), 0, _HIGHEST_DB),
            high_db=np.clip(db + self.point_widening * (estimate.high_db - own.db), 0, _HIGHEST_DB),
            ms_quantiles_db=np.clip(field.mean_sensitivity_db + offsets_db, 0, _HIGHEST_DB),
        )
