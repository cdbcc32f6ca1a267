"""`acuity`: all encoders and the head learn together, on every subset of each example's inputs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import INPUT_LABELS, Evidence
from vfdesk.exams.reading import Rejected
from vfdesk.imaging.views import View
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import OCT_DEVICE
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.augment import (
    chance,
    per_picture,
    placements,
    recoloured,
    resampled,
    turned_over,
    uniform,
)
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.image_store import ImageStore
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.task import Assessment, Sources, Task, TrainingSetup, sampled
from vfdesk.perimetry.grids import Indices
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.card import AcuityRecipe, frames_of, is_volume, subsets_of
from vfdesk.subjects.acuity.inference.forward import AcuityForward, Cells
from vfdesk.subjects.acuity.inference.images import ScanFrames
from vfdesk.subjects.acuity.inference.views import repeated_frames, view_planes
from vfdesk.subjects.acuity.network import SPREAD_LETTERS, AcuityHead, FeatureDistance
from vfdesk.subjects.acuity.results import INPUTS, PHOTO
from vfdesk.subjects.acuity.training.calibrate import FEWEST_EXAMPLES, cross_fitted, fit_entries
from vfdesk.subjects.acuity.training.cohort import AcuityExample
from vfdesk.subjects.acuity.training.scores import by_any_subset, measured_letters
from vfdesk.subjects.photo.card import FIELD


def acuity_sources(own: Architecture, bundles: Sequence[Bundle]) -> Sources:
    """Takes all of a model with the same architecture, or else the encoders of any model that fit."""
    sources: Sources = {}
    for bundle in bundles:
        other = bundle.card.architecture
        if other == own:
            sources |= {part: (bundle, part) for part in bundle.parts}
            continue
        found = {
            f"encoder-{view.name}": (bundle, f"encoder-{like.name}")
            for view in own.views
            for like in reversed(other.views)
            if (other.kind == FIELD or (other.kind == own.kind and like.name == view.name))
            and other.backbone_of(like) == own.backbone
            and is_volume(other, like.name) == is_volume(own, view.name)
        }
        if not found:
            raise RefusalError(
                phrase("The model {} has no encoder that fits this network", bundle.card.name),
                "Give its backbone too, or start from imagenet or random",
            )
        sources |= found
    return sources


def varied(planes: Tensor, frame_counts: Sequence[int], is_photograph: bool) -> Tensor:
    """A scan's frames change alike. Mirroring makes the network indifferent to the eye's side.

    The scale hardly changes, since a lesion's size is much of what there is to learn.
    """
    count, scan = len(frame_counts), torch.repeat_interleave(torch.tensor(frame_counts))
    shifts = uniform(2 * count, -1, 1).view(-1, 2) * torch.tensor([0.06, 0.06 if is_photograph else 0.15])
    placement = placements(uniform(count, 0.96, 1.04), uniform(count, -0.1, 0.1), shifts)
    moved = resampled(planes, placement[scan], planes.shape[-1], "bilinear")
    moved = turned_over(moved, chance(count, 0.5)[scan], 3)
    return recoloured(moved) if is_photograph else moved * per_picture(uniform(count, 0.85, 1.15)[scan])


_SQUARED_WITHIN_LETTERS = 5.0  # past a line, errors count by size: off-chart eyes would rule their squares
_OWN_DISEASES = (
    "It knows only its cohort's diseases. An eye with another, or with none, is taken for one of them."
)
_LIMITS = (
    "It sees the retina alone, and cannot know of refractive error, amblyopia or disease behind the eye.",
    "Estimates lean toward the average eye, so poor vision is put too high: see the groups by acuity.",
)


class AcuityTask(Task[AcuityExample]):
    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        assert isinstance(setup.recipe, AcuityRecipe)
        self._options, self._views = setup.recipe, ImageStore()  # by row and input
        self._inputs: list[str] = []
        self._frame_counts: dict[str, list[int]] = defaultdict(list)
        self._devices: set[str] = set()
        self._has_simulated_images = False

    def load(self, examples: Sequence[AcuityExample], report: Report) -> list[Rejected]:
        options, counts = self._options, Counter(name for example in examples for name in example.files)
        common = [name for name in INPUTS if counts[name] >= FEWEST_EXAMPLES] or list(counts)
        self._inputs = [name for name in INPUTS if name in (options.inputs or common)]
        self.recipe = replace(options, inputs=tuple(self._inputs))
        self.architecture = replace(
            self.architecture,
            views=tuple(View(name, options.side_px, None) for name in self._inputs),
            fusion=options.fusion,
            frame_fusion=options.frame_fusion,
        )
        for name in options.inputs:
            _require_enough(name, counts[name])
        return super().load(examples, report)

    def take(self, example: AcuityExample) -> None:
        images = {n: file.read(n, example.eye) for n, file in example.files.items() if n in self._inputs}
        if not images:
            raise RefusalError(
                "It has none of the model's inputs", phrase("Give {}", " or ".join(self._inputs))
            )
        for name, image in images.items():
            self._views[len(self.examples), name] = image.views(self._options.side_px)
            self._has_simulated_images |= image.simulated
            if isinstance(image, ScanFrames):
                self._frame_counts[name].append(len(image.bscans))
                self._devices.add(image.device)

    def sources(self) -> Sources:
        for name in self._inputs:
            _require_enough(name, sum(name in example.files for example in self.examples))
        return acuity_sources(self.architecture, self.setup.start)

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        head = network["head"]
        assert isinstance(head, AcuityHead)
        if "head" not in self.sources():
            head.median_letters.fill_(float(np.median(self._measured(rows))))

    def loss(self, network: Network, rows: Indices) -> Tensor:
        """Half of an example's weight is on all that it has, and half is shared among its subsets."""
        letters = network["head"](*(self._features(network, name, rows) for name in self._inputs))
        has = [
            [all((row, name) in self._views for name in s) for s in subsets_of(self._inputs)] for row in rows
        ]
        weights = np.array(has) / np.sum(has, axis=1, keepdims=True)
        weights[np.arange(len(rows)), [np.flatnonzero(own)[-1] for own in has]] += 1
        measured = letters.new_tensor(self._measured(rows))[:, None].expand_as(letters)
        errors = functional.smooth_l1_loss(letters, measured, reduction="none", beta=_SQUARED_WITHIN_LETTERS)
        return (errors * letters.new_tensor(weights / 2)).sum(dim=1).mean() / SPREAD_LETTERS

    def _features(self, network: Network, name: str, rows: Indices) -> Tensor:
        """rows × frames × channels; zeros for a row without that input."""
        head, places = network["head"], frames_of(name)
        assert isinstance(head, AcuityHead)
        features = head.weight.new_zeros(len(rows), places, head.weight.shape[1])
        having = [place for place, row in enumerate(rows) if (row, name) in self._views]
        if not having:  # several processes wait for a gradient of every weight, even one of zero
            return features + 0 * sum(weight.sum() for weight in network[f"encoder-{name}"].parameters())
        scans = [view_planes(self._views[rows[place], name]) for place in having]
        if is_volume(self.architecture, name):
            scans = [planes[repeated_frames(len(planes), places)] for planes in scans]
        counts = [len(planes) for planes in scans]
        batch = varied(torch.from_numpy(np.concatenate(scans)), counts, name == PHOTO).to(self.device)
        if is_volume(self.architecture, name):
            batch = batch.unflatten(0, (-1, places))
        pooled = network[f"encoder-{name}"](batch).mean(dim=(-2, -1)).flatten(0, -2)
        starts = np.cumsum([0, *counts[:-1]])
        features[having] = pooled[
            np.stack([s + repeated_frames(n, places) for s, n in zip(starts, counts, strict=True)])
        ]
        return features

    def finish(self, network: Network, rows: Indices) -> None:
        """Training sees varied images and use does not, so the level is set again on plain ones."""
        forward, rows = AcuityForward(TorchBackend(network), self.architecture), sampled(rows)
        letters, means = [], defaultdict(list)
        for row in rows:
            cells = self._cells(forward, row)
            letters.append(forward.letters(cells))
            for name, own in cells.items():
                means[name].append(forward.features(name, own).mean(axis=0, keepdims=True))
        for name, features in means.items():
            novelty = network[f"novelty-{name}"]
            assert isinstance(novelty, FeatureDistance)
            novelty.fit(torch.from_numpy(np.stack(features)).to(self.device))
        errors = torch.from_numpy(np.array(letters) - self._measured(rows)[:, None])
        bias = network["head"].get_parameter("bias").detach()
        bias -= errors.nanmedian(dim=0).values.nan_to_num().to(bias) / SPREAD_LETTERS

    def _cells(self, forward: AcuityForward, row: int) -> Cells:
        names = [name for name in self._inputs if (row, name) in self._views]
        return {name: forward.cells(name, self._views[row, name]) for name in names}

    def answer(self, network: Network, rows: Indices) -> Answers:
        forward, singles = AcuityForward(TorchBackend(network), self.architecture), []
        for row in rows:
            cells = self._cells(forward, row)
            novelty = [forward.novelty(n, cells[n]) if n in cells else np.nan for n in self._inputs]
            singles.append({"subsets": forward.letters(cells), "novelty": np.array(novelty)})
        return stacked(singles)

    def error(self, rows: Indices, answers: Answers) -> float:
        fullest = [letters[np.isfinite(letters)][-1] for letters in answers["subsets"]]
        return float(np.abs(fullest - self._measured(rows)).mean())

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        for name, novelty in zip(self._inputs, answers["novelty"].T, strict=True):
            _require_enough(name, int(np.isfinite(novelty).sum()))
        measured, everyone = self._measured(rows), measured_letters(self.examples)
        all_folds = np.array([example.fold for example in self.examples])
        entries, folds = fit_entries(self._inputs, answers, measured), all_folds[rows]
        medians = {fold: np.median(everyone[all_folds != fold]) for fold in set(folds)}
        shown = cross_fitted(self._inputs, entries, answers["subsets"], measured, folds) | {
            "baseline": np.array([medians[fold] for fold in folds]),
            "subsets": by_any_subset(self._inputs, answers["subsets"]),
        }
        card_entries = {
            "inputs": self._inputs,
            "input_ranges": {name: (min(own), max(own)) for name, own in self._frame_counts.items()},
            "input_categories": {OCT_DEVICE: sorted(self._devices - {""})} if self._devices else {},
            "acuity": entries,
        }
        span = f"Its training acuities ran from {everyone.min():.0f} to {everyone.max():.0f} letters."
        evidence = Evidence.SIMULATED if self._has_simulated_images else Evidence.CLINICAL
        return Assessment(shown, card_entries, [*_LIMITS, span, _OWN_DISEASES], evidence)

    def _measured(self, rows: Indices) -> np.ndarray:
        return measured_letters([self.examples[row] for row in rows])


def _require_enough(name: str, count: int) -> None:
    if count < FEWEST_EXAMPLES:
        raise RefusalError(
            phrase("The input {} ({}) is usable in {} examples", name, INPUT_LABELS[name], count),
            phrase("Give at least {}, or leave it out of the inputs", FEWEST_EXAMPLES),
        )
