"""What the two screening networks take and give. Importing this loads no torch."""

from dataclasses import dataclass

import numpy as np

from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats
from vfdesk.perimetry.norms import LEVELS_PERCENT, NORMAL_LEVEL

MAP_LEVELS = np.array([*LEVELS_PERCENT, NORMAL_LEVEL])  # a map's classes, the deepest first
MAP_POINTS = int((~GRID_24_2.blind_spot).sum())


@dataclass(frozen=True, slots=True)
class Quantity:
    """A network works in `unit`s from `centre`, so that its targets are alike in size."""

    name: str
    centre: float
    unit: float
    lowest: float = -np.inf
    highest: float = np.inf


@dataclass(frozen=True, slots=True)
class Outputs:
    """In this order: the quantities, how far each reaches down and up, the chances' logits, the maps'."""

    quantities: tuple[Quantity, ...]
    chances: tuple[str, ...]
    maps: int  # total and pattern deviation, or none
    hidden: int
    point_weight: float = 1.0  # of each single answer, beside their count: less of it learns less noise

    @property
    def names(self) -> list[str]:
        return [quantity.name for quantity in self.quantities]

    @property
    def sizes(self) -> list[int]:
        return [*[len(self.quantities)] * 3, len(self.chances), self.maps * MAP_POINTS * len(MAP_LEVELS)]

    def column(self, attribute: str) -> Floats:
        return np.array([getattr(quantity, attribute) for quantity in self.quantities])


OUTPUTS = {
    "screening": Outputs(
        (Quantity("md", -4, 5, lowest=-35), Quantity("psd", 4, 4, lowest=0), Quantity("vfi", 90, 15, 0, 100)),
        ("hemifield_outside",),
        maps=2,
        hidden=128,
    ),
    "screening-progression": Outputs(
        (Quantity("md_slope", 0, 0.6), Quantity("vfi_slope", 0, 1.8)),
        ("md_fast", "vfi_fast"),
        maps=0,
        hidden=16,
        point_weight=0.25,
    ),
}


def network_inputs(seen: Flags, ages_years: Floats) -> Floats:
    """1 for each missed point, then the age."""
    return np.column_stack([~seen, (ages_years - 60) / 30])
