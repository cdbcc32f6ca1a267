"""EDL: a field from one or more views of a photograph."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from vfdesk.exams.identity import Eye
from vfdesk.imaging.views import View
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.backend import Array
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import FieldCard
from vfdesk.modelling.network.encoder import pooled_halves
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.augment import chance, numpy_generator, turned_over
from vfdesk.modelling.training.card_text import NO_HEALTHY_EYES
from vfdesk.modelling.training.field_task import MeasuredTask
from vfdesk.modelling.training.held_out import Answers, joined
from vfdesk.modelling.training.image_store import ImageStore
from vfdesk.modelling.training.task import (
    MOST_ROWS_IN_MEMORY,
    Assessment,
    Sources,
    TrainingSetup,
    huber,
    in_batches,
    sampled,
    unlike_network,
)
from vfdesk.perimetry.grids import Indices, hemifield_weights, upside_down_order
from vfdesk.subjects.photo.card import FIELD, PhotoCard
from vfdesk.subjects.photo.inference.anatomy import Anatomy
from vfdesk.subjects.photo.inference.forward import FieldForward, Halves, pooled
from vfdesk.subjects.photo.network.heads import FieldHead, Novelty
from vfdesk.subjects.photo.training.camera_variation import surroundings, varied_view
from vfdesk.subjects.photo.training.cohort import PhotoExample
from vfdesk.subjects.photo.training.glaucoma import (
    NORMAL_FIELDS_ASSUMED,
    cross_calibrated_glaucoma,
    fit_glaucoma,
)

_MIN_PATIENTS_PER_LABEL = 10
_PHOTOGRAPHS_PER_EYE = 2
_SHARE_PER_LABEL = 0.25  # of an epoch's measured examples, for those with glaucoma and those without
_HEMIFIELD_WEIGHT = 0.4
_DIAGNOSIS_ONLY_WEIGHT = 4.0
_LEVEL_WEIGHT = 0.5
_GRAFTED_SHARE = 0.25


class FieldTask(MeasuredTask[PhotoExample]):
    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        if setup.recipe.backbone != setup.spec.recipe.backbone:
            views = tuple(replace(view, backbone="") for view in setup.spec.views)
            self.architecture = replace(self.architecture, views=views)
        self._anatomy = Anatomy(setup.device)
        self._planes = ImageStore()  # by view and image checksum
        self._surroundings = ImageStore()  # likewise: what training cuts its varied views from

    def take(self, example: PhotoExample) -> None:
        if example.field or example.has_glaucoma is None or self.architecture.kind != FIELD:
            self.check_field(example)
        views = self.architecture.views
        if (views[-1].name, example.image_checksum) not in self._planes:
            fundus = example.locate_for(self._anatomy, views)
            for view in views:
                self._planes[view.name, example.image_checksum] = fundus.prepared(view).astype(np.float16)
                if self.architecture.kind == FIELD and self.recipe.epochs:
                    self._surroundings[view.name, example.image_checksum] = surroundings(fundus, view)

    def complete_architecture(self) -> Architecture:
        if self.architecture.kind == FIELD:
            labels = Counter(label for _, label in {(e.patient, e.has_glaucoma) for e in self.examples})
            enough = min(labels[True], labels[False]) >= _MIN_PATIENTS_PER_LABEL
            self.architecture = replace(self.architecture, judges_glaucoma=enough)
        return super().complete_architecture()

    def sources(self) -> Sources:
        """Takes encoders from a model of any kind of field, and heads only from one of the cohort's kind."""
        sources: Sources = {}
        field = self.first_field
        for bundle in self.setup.start:
            card, theirs = bundle.card, bundle.card.architecture
            pairs = [
                (view, like)
                for view in self.architecture.views
                if (like := theirs.view_like(view, self.architecture.backbone_of(view)))
            ]
            if not isinstance(card, FieldCard) or not pairs:
                raise unlike_network(bundle)
            same_field = (card.target.grid, card.target.scale) == (field.grid, field.scale)
            roles = ["encoder", "novelty", "head"] if same_field else ["encoder", "novelty"]
            if theirs.judges_glaucoma and self.architecture.judges_glaucoma:
                roles.append("glaucoma")
            for view, like in pairs:
                # Among several models, the one with this very view wins.
                if like.span_boxes == view.span_boxes or f"encoder-{view.name}" not in sources:
                    sources |= {f"{role}-{view.name}": (bundle, f"{role}-{like.name}") for role in roles}
        return sources

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        inherited = self.sources()
        for name, part in network.items():
            if isinstance(part, FieldHead) and name not in inherited:
                part.median_db.copy_(torch.tensor(self.target(rows).median_db))
        ms_db = self.measured_db[rows].mean(axis=1)
        self._middling_ms_db, self._good_ms_db = np.nanquantile(ms_db, [0.6, 0.9]).tolist()

    def epoch_rows(self, rows: Indices, epoch: int) -> Indices:
        """An eye's photographs are alike, so it gives two at most. A diagnosis alone gets a smaller share."""
        taken: Counter[tuple[str, Eye] | bool | None] = Counter()
        shuffled, chosen = numpy_generator().permutation(rows), []
        for row in shuffled[self.has_field[shuffled]]:
            taken[eye := (self.examples[row].patient, self.examples[row].eye)] += 1
            chosen += [row] * (taken[eye] <= _PHOTOGRAPHS_PER_EYE)
        most = _SHARE_PER_LABEL * len(chosen) if self.architecture.judges_glaucoma else 0
        for row in shuffled[~self.has_field[shuffled]]:
            taken[label := self.examples[row].has_glaucoma] += 1
            chosen += [row] * (taken[label] <= most)
        return np.array(chosen)

    def loss(self, network: Network, rows: Indices) -> Tensor:
        """Each view learns alone: views that were free to cancel each other's errors would be worse alone."""
        total, random = torch.zeros((), device=self.device), numpy_generator()
        below = torch.from_numpy(self._points_below())
        for view in self.architecture.views:
            sources = (self._surroundings[view.name, self.examples[row].image_checksum] for row in rows)
            planes = torch.from_numpy(np.stack([varied_view(one, view, random) for one in sources]))
            turned, donors = chance(len(rows), 0.5), self._donors(rows, random)
            planes, targets_db = turned_over(planes, turned, 2), self.oriented(self.targets_db[rows], turned)
            # The disc's upper half serves the lower field.
            planes = torch.lerp(planes, planes[donors], _upper_half(view.side_px))
            targets_db = torch.lerp(targets_db, targets_db[donors], below)
            planes = planes.to(self.device, memory_format=torch.channels_last)
            halves = pooled_halves(network[f"encoder-{view.name}"](planes))
            field_db = network[f"head-{view.name}"](halves)
            total = total + self.field_loss(field_db, targets_db, rows) + self._level_loss(field_db, rows)
            if self.architecture.judges_glaucoma:
                total = total + self._glaucoma_loss(network[f"glaucoma-{view.name}"](halves)[:, 0], rows)
        return total

    def _points_below(self) -> Array:
        grid = self.first_field.grid
        return (0.5 - np.sign(grid.xy_deg[~grid.blind_spot, 1]) / 2).astype(np.float32)

    def _donors(self, rows: Indices, random: Generator) -> list[int]:
        """Chooses whose upper half each picture gets. This teaches that each hemifield has its own cause."""
        kinds = [(self.has_field[row], self.examples[row].has_glaucoma) for row in rows]
        return [
            int(random.choice([other for other, its in enumerate(kinds) if its == kind]))
            if random.random() < _GRAFTED_SHARE
            else place
            for place, kind in enumerate(kinds)
        ]

    def field_loss(self, field_db: Tensor, targets_db: Tensor, rows: Indices) -> Tensor:
        errors_db = field_db - targets_db.to(self.device)
        sides = torch.tensor(hemifield_weights(self.first_field.grid)).to(errors_db)
        losses = huber(errors_db).mean(dim=1) + _HEMIFIELD_WEIGHT * huber(errors_db @ sides)
        weights = self.severity_weights(targets_db) * torch.from_numpy(self.has_field[rows])
        return (losses * weights.to(self.device)).mean()

    def _level_loss(self, field_db: Tensor, rows: Indices) -> Tensor:
        """A diagnosis without a field only bounds the mean: from below without glaucoma, from above with it.

        A normal field as the target would teach the network that the healthy eyes' camera means health.
        """
        labels = [None if self.has_field[row] else self.examples[row].has_glaucoma for row in rows]
        lowest = torch.tensor([self._good_ms_db if label is False else -np.inf for label in labels])
        highest = torch.tensor([self._middling_ms_db if label else np.inf for label in labels])
        ms_db = field_db.mean(dim=1)
        return _LEVEL_WEIGHT * huber(ms_db - ms_db.detach().clamp(lowest.to(ms_db), highest.to(ms_db))).mean()

    def _glaucoma_loss(self, logits: Tensor, rows: Indices) -> Tensor:
        labels = np.array([self.examples[row].has_glaucoma for row in rows], dtype=float)
        weights = np.where(self.has_field[rows], 1.0, _DIAGNOSIS_ONLY_WEIGHT) * ~np.isnan(labels)
        softened = torch.tensor(0.02 + 0.96 * np.nan_to_num(labels)).to(logits)
        return functional.binary_cross_entropy_with_logits(logits, softened, torch.tensor(weights).to(logits))

    def oriented(self, fields_db: Tensor, turned: Tensor) -> Tensor:
        """Turns each field upside down where its picture is. An example without a field gets zeros."""
        order = upside_down_order(self.first_field.grid)
        return torch.where(turned[:, None], fields_db[:, order], fields_db).nan_to_num()

    def finish(self, network: Network, rows: Indices) -> None:
        if self.recipe.epochs == 0:
            return
        for view, halves in self.halves(network, sampled(rows)).items():
            novelty = network[f"novelty-{view}"]
            assert isinstance(novelty, Novelty)
            novelty.fit(torch.from_numpy(halves).flatten(0, 1).to(self.device))

    def forward(self, network: Network) -> FieldForward:
        return FieldForward(TorchBackend(network), self.architecture, self.first_field.grid)

    def halves(self, network: Network, rows: Indices) -> Halves:
        checksums = [self.examples[row].image_checksum for row in rows]
        _, firsts, repeats = np.unique(checksums, return_index=True, return_inverse=True)
        forward = self.forward(network)

        def encoded(view: View) -> Array:
            halves = None
            for places in in_batches(np.arange(len(firsts)), 8):
                planes = self._stack(view, rows[firsts[places]])
                found = pooled(forward.cells(view.name, planes))
                # One array: small results that were kept apart would pin the freed memory between them.
                if halves is None:
                    halves = np.empty((2, len(firsts), *found.shape[2:]), np.float32)
                halves[:, places] = found
            assert halves is not None
            return halves[:, repeats]

        return {view.name: encoded(view) for view in self.architecture.views}

    def curve_error(self, network: Network, rows: Indices) -> float:
        return super().curve_error(
            network, rows[self.has_field[rows]] if self.has_field[rows].any() else rows
        )

    def context(self, rows: Indices) -> Array | None:
        return None

    def answer(self, network: Network, rows: Indices) -> Answers:
        forward = self.forward(network)

        def of(batch: Indices) -> Answers:
            halves = self.halves(network, batch)
            found = {"raw_db": forward.field(halves, self.context(batch)), "novelty": forward.novelty(halves)}
            if self.architecture.judges_glaucoma:
                found["logit"] = forward.glaucoma_logit(halves)
            return found

        return joined([of(batch) for batch in in_batches(rows, MOST_ROWS_IN_MEMORY)])

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        assessment = super().assess(rows, answers)
        if not self.architecture.judges_glaucoma:
            return assessment
        if self.architecture.kind != FIELD:
            return inheriting_glaucoma(assessment, self.setup.start[0])
        examples = [self.examples[row] for row in rows]
        folds = np.array([example.fold for example in examples])
        return replace(
            assessment,
            answers=assessment.answers
            | {"glaucoma": cross_calibrated_glaucoma(examples, answers["logit"], folds)},
            card_entries=assessment.card_entries | {"glaucoma": fit_glaucoma(examples, answers["logit"])},
            limits=[NORMAL_FIELDS_ASSUMED],
        )

    def input_entries(self) -> dict[str, Any]:
        is_outlined = any(view.outlined for view in self.architecture.views)
        return {"inputs": ["image", "outlines"] if is_outlined else ["image"]}

    def _stack(self, view: View, rows: Indices) -> Array:
        keys = ((view.name, self.examples[row].image_checksum) for row in rows)
        return self._planes.stack(keys).astype(np.float32)


def inheriting_glaucoma(assessment: Assessment, base: Bundle) -> Assessment:
    """A task that builds on a photograph's model keeps that model's chance of glaucoma."""
    if (glaucoma := base.card_as(PhotoCard).glaucoma) is None:
        return assessment
    limits = [each for each in assessment.limits if each != NO_HEALTHY_EYES]
    entries = assessment.card_entries | {"glaucoma": glaucoma}
    return replace(assessment, card_entries=entries, limits=[*limits, NORMAL_FIELDS_ASSUMED])


def _upper_half(side_px: int) -> Tensor:
    """1 above the middle row and 0 below, with a soft seam."""
    return (0.5 - torch.linspace(-1, 1, side_px) / 0.25).clamp(0, 1)[:, None]
