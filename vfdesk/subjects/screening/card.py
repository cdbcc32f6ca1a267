"""From a screening network's raw answers to 90% intervals and calibrated chances."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats
from vfdesk.perimetry.logistic import sigmoid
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


Arrays = dict[str, Floats]  # one row for each case


def decoded(raw: Floats, outputs: Outputs) -> Arrays:
    """In the quantities' own units. A map's class is the median: as likely deeper as shallower."""
    values, below, above, logits, maps = np.split(raw.astype(float), np.cumsum(outputs.sizes)[:-1], axis=1)
    unit = outputs.column("unit")
    values = np.clip(outputs.column("centre") + unit * values, *_bounds(outputs))
    found = {"values": values, "below": unit * below, "above": unit * above, "logits": logits}
    if outputs.maps:
        maps = maps.reshape(len(raw), outputs.maps, MAP_POINTS, len(MAP_LEVELS))
        running = np.exp(maps - maps.max(axis=3, keepdims=True)).cumsum(axis=3)
        found["classes"] = (running < running[..., -1:] / 2).sum(axis=3)
    return found


def _bounds(outputs: Outputs) -> tuple[Floats, Floats]:
    return outputs.column("lowest"), outputs.column("highest")


class ScreeningCalibration(BaseModel, frozen=True):
    below_factors: list[float]  # for each quantity: stretches the reach that the network gives
    above_factors: list[float]
    highest_logits: list[float]  # for each chance: too few eyes lie beyond to vouch for more
    logit_slopes: list[float]  # Platt's scaling
    logit_offsets: list[float]

    def apply(self, found: Arrays, outputs: Outputs) -> Arrays:
        values = found["values"]
        logits = np.minimum(found["logits"], self.highest_logits) * self.logit_slopes + self.logit_offsets
        return {
            "values": values,
            "low": np.clip(values - found["below"] * self.below_factors, *_bounds(outputs)),
            "high": np.clip(values + found["above"] * self.above_factors, *_bounds(outputs)),
            "chances": sigmoid(logits),
        }


class ScreeningEntries(BaseModel, frozen=True):
    """What a screening model's card holds besides the usual."""

    calibration: ScreeningCalibration
    medians: list[float]  # of the training set, for each quantity: the trivial baseline
    shares: list[float]  # and how often each event happened in it
