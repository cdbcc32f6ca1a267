"""The one type for a visual field, measured or estimated."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from vfdesk.perimetry.grids import Flags, Floats, Grid, Scale

MAX_SENSITIVITY_DB = 50.0
NOT_SEEN_DB = {Scale.HUMPHREY: -2.0, Scale.OCTOPUS: 0.0}


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """Sensitivities on a grid, always in right-eye form."""

    grid: Grid
    scale: Scale
    db: Floats  # 0 where not seen, NaN where untested: what models take and are scored on
    not_seen: Flags

    @classmethod
    def from_values(cls, grid: Grid, values_db: ArrayLike, scale: Scale | None = None) -> Self:
        """Builds a field from values in which a negative number means not seen, and NaN untested."""
        values = np.array(values_db, dtype=float)
        if values.shape != (len(grid),):
            raise ValueError(f"{grid.name} has {len(grid)} points, not {values.shape}")
        return cls(grid, scale or grid.usual_scale, np.maximum(values, 0.0), values < 0)

    @property
    def index_db(self) -> Floats:
        """The values as indices count them: NaN at the blind spot, not seen as the perimeter's maker does."""
        values = np.where(self.not_seen, NOT_SEEN_DB[self.scale], self.db)
        values[self.grid.blind_spot] = np.nan
        return values

    @property
    def counted_db(self) -> Floats:
        """The values off the blind spot."""
        return self.db[~self.grid.blind_spot]

    @property
    def mean_sensitivity_db(self) -> float:
        return float(np.nanmean(self.index_db))

    def on(self, inner: Grid) -> "Field":
        """Restricts the field to a grid that its own includes."""
        if inner is self.grid:
            return self
        places = self.grid.nearest(inner.xy_deg)
        return Field(inner, self.scale, np.take(self.db, places), np.take(self.not_seen, places))

    def same_kind(self, other: "Field") -> bool:
        """Whether both have one grid and one scale. Only such fields may be pooled or subtracted."""
        return self.grid is other.grid and self.scale is other.scale
