"""Combines the parts of a field network into a raw field, for training and for estimates.

Every view is judged upright and upside down, and the two fields are averaged. An array of features has those
two as its first axis and cases as its second. Fields hold only the points off the blind spot.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vfdesk.modelling.architecture import Architecture, half_weights
from vfdesk.modelling.backend import Array, Backend
from vfdesk.perimetry.grids import Floats, Grid, upside_down_order
from vfdesk.perimetry.logistic import sigmoid

Halves = Mapping[str, Array]  # by view: 2 × cases × (upper, lower) × channels

# Training holds healthy eyes only to the level of the better glaucomatous ones. This is the rest of the way
# to normal, and the most that a mistaken "no glaucoma" can add to a field.
_HEALTHY_LIFT_DB = 1.5


def healthy_lift_db(glaucoma_logits: Floats) -> Floats:
    """Gives how much each case's field is raised for looking healthy: cases × 1."""
    return _HEALTHY_LIFT_DB * sigmoid(-glaucoma_logits)[:, None]


def pooled(cells: Array) -> Array:
    """Averages a feature map's upper and lower half: … × 2 × channels."""
    return half_weights(cells.shape[-2]) @ cells.mean(axis=-1).swapaxes(-1, -2)


@dataclass(frozen=True, slots=True)
class FieldForward:
    backend: Backend
    architecture: Architecture
    grid: Grid

    def cells(self, view: str, planes: Array) -> Array:
        """Encodes a view both ways up: 2 × cases × channels × rows × columns."""
        cells = self.backend.run(f"encoder-{view}", np.concatenate([planes, planes[:, :, ::-1]]))
        return cells.reshape(2, len(planes), *cells.shape[1:])

    def view_field(self, view: str, halves: Array) -> Floats:
        return self._both_ways(f"head-{view}", halves)

    def image_field(self, halves: Halves) -> Floats:
        views = self.architecture.views
        field = np.mean([self.view_field(view.name, halves[view.name]) for view in views], axis=0)
        return (
            field + healthy_lift_db(self.glaucoma_logit(halves))
            if self.architecture.judges_glaucoma
            else field
        )

    def field(self, halves: Halves, context: Array | None) -> Floats:
        """`context` is the encoded history, or the years ahead, for a network that takes one."""
        field = self.image_field(halves)
        if context is None:
            return field
        return field + self._both_ways(self.architecture.kind, self.tokens(halves), context)

    def tokens(self, halves: Halves) -> Array:
        """Gives the features that the history and future heads see: those of the first view, the disc."""
        return halves[self.architecture.views[0].name]

    def glaucoma_logit(self, halves: Halves) -> Floats:
        """Gives the uncalibrated logit of glaucoma: the mean over the views, each both ways up."""
        return np.mean(
            [self.view_logit(view.name, halves[view.name]) for view in self.architecture.views], axis=0
        )

    def view_logit(self, view: str, halves: Array) -> Floats:
        return (
            self.backend.run(f"glaucoma-{view}", np.concatenate(list(halves)))
            .reshape(2, -1)
            .mean(axis=0, dtype=float)
        )

    def novelty(self, halves: Halves) -> Floats:
        views = self.architecture.views
        return np.mean(
            [self.backend.run(f"novelty-{view.name}", halves[view.name][0]) for view in views], axis=0
        )

    def _both_ways(self, part: str, features: Array, *context: Array) -> Floats:
        doubled = (np.concatenate([values, values]) for values in context)
        fields = self.backend.run(part, features.reshape(-1, *features.shape[2:]), *doubled).astype(float)
        upright, turned = np.split(fields, 2)
        return (upright + turned[:, upside_down_order(self.grid)]) / 2
