"""From a screening network's raw answers to 90% intervals and calibrated chances."""

import numpy as np
from pydantic import BaseModel

from vfdesk.networks.screening_outputs import MAP_LEVELS, MAP_POINTS, Outputs
from vfdesk.perimetry.grids import Floats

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
            "chances": (1 + np.tanh(logits / 2)) / 2,
        }


class ScreeningEntries(BaseModel, frozen=True):
    """What a screening model's card holds besides the usual."""

    calibration: ScreeningCalibration
    medians: list[float]  # of the training set, for each quantity: the trivial baseline
    shares: list[float]  # and how often each event happened in it
