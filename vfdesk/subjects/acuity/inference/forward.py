"""Combines the acuity network's parts, for training and for estimates, and gives Grad-CAM without torch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vfdesk.exams.acuity import MOST_LETTERS
from vfdesk.exams.scan import Pixels
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.backend import Array, Backend
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.acuity.card import frames_of, is_volume, subsets_of
from vfdesk.subjects.acuity.inference.views import repeated_frames, view_planes

_STEP = 0.02  # of the central difference that stands in for a backward pass through the head

Cells = Mapping[str, Array]  # for each input at hand: frames × channels × rows × columns


@dataclass(frozen=True, slots=True)
class AcuityForward:
    backend: Backend
    architecture: Architecture

    @property
    def inputs(self) -> list[str]:
        return [view.name for view in self.architecture.views]

    def cells(self, name: str, views: Pixels) -> Array:
        """Encodes one input. A repeated frame is encoded once, unless the encoder takes the whole volume."""
        planes = view_planes(views)
        if is_volume(self.architecture, name):
            return self.backend.run(
                f"encoder-{name}", planes[None, repeated_frames(len(planes), frames_of(name))]
            )[0]
        return self.backend.run(f"encoder-{name}", planes)

    def features(self, name: str, cells: Array) -> Array:
        return cells.mean(axis=(2, 3))[repeated_frames(len(cells), frames_of(name))]

    def novelty(self, name: str, cells: Array) -> float:
        return float(self.backend.run(f"novelty-{name}", self.features(name, cells)[None])[0])

    def letters(self, cells: Cells) -> Floats:
        """Gives an acuity for each of `subsets_of(inputs)`, or NaN where one of its inputs is missing."""
        letters = self.backend.run("head", *(own[None] for own in self._all_features(cells).values()))[0]
        complete = [set(subset) <= cells.keys() for subset in subsets_of(self.inputs)]
        return np.where(complete, np.clip(letters.astype(float), 0, MOST_LETTERS), np.nan)

    def grad_cam(self, cells: Cells, subset: tuple[str, ...], name: str) -> Array:
        """Gives gradient times activation, frames × rows × columns, by nudging each cell's features."""
        features, own = self._all_features(cells), cells[name]
        count, channels, rows, columns = own.shape
        output, places = subsets_of(self.inputs).index(subset), repeated_frames(count, frames_of(name))
        batch = {key: np.repeat(each[None], 2 * rows * columns, axis=0) for key, each in features.items()}
        shares = np.empty((count, rows * columns), np.float32)
        for frame in range(count):
            nudges = _STEP * own[frame].reshape(channels, -1).T / (rows * columns)
            nudged = batch[name].copy()
            nudged[:, places == frame] += np.concatenate([nudges, -nudges])[:, None]
            more, less = self.backend.run("head", *(batch | {name: nudged}).values())[:, output].reshape(
                2, -1
            )
            shares[frame] = (more - less) / (2 * _STEP)
        return shares.reshape(count, rows, columns)

    def _all_features(self, cells: Cells) -> dict[str, Array]:
        """Fills a missing input with zeros, which is safe because only the subsets without it are read."""
        channels = next(iter(cells.values())).shape[1]
        return {
            name: self.features(name, cells[name])
            if name in cells
            else np.zeros((frames_of(name), channels), np.float32)
            for name in self.inputs
        }
