"""The best simple baseline, a table by the count of missed points. It answers unless a network beats it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from vfdesk.modelling.bundle import Bundle
from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats, Indices
from vfdesk.perimetry.screening import POINTS, SCREENING_GRID
from vfdesk.subjects.screening.card import MAP_LEVELS, Arrays, Outputs

LOOK_UP_FILE = "look-up.safetensors"
COUNTS = POINTS + 1  # from no missed point to all
NEARBY = 3


def _nearby_points() -> Indices:
    """For each point of a map, the nearest screening points in its own hemifield."""
    xy_deg, others_deg = GRID_24_2.xy_deg[~GRID_24_2.blind_spot, None], SCREENING_GRID.xy_deg
    same_half = (xy_deg[..., 1] > 0) == (others_deg[:, 1] > 0)
    distances_deg = np.where(same_half, np.linalg.norm(xy_deg - others_deg, axis=2), np.inf)
    return distances_deg.argsort(axis=1, kind="stable")[:, :NEARBY]


_NEARBY_POINTS = _nearby_points()


def missed_nearby(seen: Flags) -> Indices:
    return (~seen)[:, _NEARBY_POINTS].sum(axis=2)


@dataclass(frozen=True, slots=True, eq=False)
class LookUp:
    """Each array has a row for each count."""

    values: Floats
    low: Floats
    high: Floats
    chances: Floats
    classes: Floats  # counts × missed nearby × maps: a count alone cannot say where loss lies
    tests: Floats  # how many it was fitted on

    def answers(self, seen: Flags) -> Arrays:
        missed = (~seen).sum(axis=1)
        found = {key: getattr(self, key)[missed] for key in ("values", "low", "high", "chances")}
        if self.classes.size:
            found["classes"] = self.classes[missed[:, None], missed_nearby(seen)].transpose(0, 2, 1)
        return found

    @classmethod
    def of(cls, bundle: Bundle, outputs: Outputs) -> tuple[Self | None, Flags]:
        """A bundle's look-up, and which of `outputs.answered` it answers. Those of 0.1.0 have none."""
        if LOOK_UP_FILE not in bundle.card.checksums:
            return None, np.zeros(len(outputs.answered), dtype=bool)
        names = [*(field.name for field in fields(cls)), "by_count"]
        stored = bundle.arrays(LOOK_UP_FILE, *names)
        *arrays, by_count = every = [stored[name].astype(float) for name in names]
        shapes = [(COUNTS, len(outputs.names))] * 3 + [(COUNTS, len(outputs.chances))]
        shapes_and_flags = [
            *shapes,
            (COUNTS, NEARBY + 1, len(outputs.maps)),
            (COUNTS,),
            (len(outputs.answered),),
        ]
        if [each.shape for each in every] != shapes_and_flags or not (table := cls(*arrays))._is_sound():
            raise bundle.unusable(LOOK_UP_FILE)
        return table, by_count > 0

    def _is_sound(self) -> bool:
        return bool(
            np.isfinite([self.low, self.high]).all()
            and ((self.low <= self.values) & (self.values <= self.high)).all()
            and ((self.chances >= 0) & (self.chances <= 1)).all()
            and np.isin(self.classes, range(len(MAP_LEVELS))).all()
        )


def served(network: Arrays, counted: Arrays, by_count: Flags, outputs: Outputs) -> Arrays:
    """What users get. The last axis of `by_count` follows `outputs.answered`."""
    quantities, chances, maps = np.split(by_count, np.cumsum([len(outputs.names), len(outputs.chances)]), -1)
    chosen = dict.fromkeys(("values", "low", "high"), quantities)
    chosen |= {"chances": chances, "classes": maps[..., None]}
    return network | {key: np.where(chosen[key], counted[key], network[key]) for key in counted}
