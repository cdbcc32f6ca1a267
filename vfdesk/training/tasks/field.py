"""EDL: a field from one or more views of a photograph."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.errors import RefusalError
from vfdesk.imaging.views import View
from vfdesk.inference.anatomy import Anatomy
from vfdesk.inference.backend import Array
from vfdesk.inference.card import FieldTarget
from vfdesk.inference.forward import Forward, Halves, pooled, upside_down_order
from vfdesk.inference.torch_backend import TorchBackend
from vfdesk.networks.architecture import Architecture
from vfdesk.networks.encoder import pooled_halves
from vfdesk.networks.heads import FieldHead, Novelty
from vfdesk.networks.network import Network
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats, Indices
from vfdesk.training.augment import chance, recoloured, resampled, small_placements, turned_over
from vfdesk.training.calibrate import HeldOutFields, cross_calibrated, fit_calibration
from vfdesk.training.card_text import healthy_eye_limits
from vfdesk.training.family import Setup
from vfdesk.training.held_out import Answers
from vfdesk.training.photo_cohort import PhotoExample
from vfdesk.training.recipe import SEVERE_MS_DB
from vfdesk.training.steadying import steadied_targets
from vfdesk.training.tasks.base import Assessment, Sources, Task, in_batches, unlike_network


class FieldTask(Task[PhotoExample]):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._anatomy = Anatomy(setup.device)
        self._planes: dict[str, dict[str, Tensor]] = defaultdict(dict)  # by view, then by image checksum
        self._fields: list[Field] = []

    def take(self, example: PhotoExample) -> None:
        field = example.complete_field()
        if self._fields and not field.same_kind(first := self._fields[0]):
            raise RefusalError(
                f"Its field is {field.scale.value} {field.grid.name}, and the first is {first.scale.value} "
                f"{first.grid.name}",
                "Train on one kind of field",
            )
        if example.years_ahead > 0 and self.architecture.kind != "future":
            raise RefusalError(
                "Its field was measured years after the photograph", "Train the task future on it"
            )
        views = self.architecture.views
        if example.image_checksum not in self._planes[views[0].name]:
            fundus = example.locate(self._anatomy)
            if not all(map(fundus.covers, views)):
                raise RefusalError(
                    "It is not a 45° photograph with the macula in view", "Train the task disc on it"
                )
            if any(view.outlined for view in views):
                fundus = replace(fundus, outlines=self._anatomy.outline(fundus))
            for view in views:
                self._planes[view.name][example.image_checksum] = torch.from_numpy(
                    fundus.with_margin(view)
                ).half()
        self._fields.append(field)

    def complete_architecture(self) -> Architecture:
        self.architecture = replace(self.architecture, points=self.measured_db.shape[1])
        return self.architecture

    @cached_property
    def measured_db(self) -> Floats:
        return np.array([field.db[~field.grid.blind_spot] for field in self._fields])

    @cached_property
    def _targets_db(self) -> Tensor:
        return torch.tensor(self.training_targets_db(), dtype=torch.float32)

    def training_targets_db(self) -> Floats:
        return steadied_targets(self.examples, self.setup.other_tests)

    def target(self, rows: Indices) -> FieldTarget:
        first = self._fields[0]
        median_db = np.median(self.measured_db[rows], axis=0).round(2).tolist()
        return FieldTarget(pattern=first.grid.name, scale=first.scale, median_db=median_db)

    def sources(self) -> Sources:
        """An encoder serves any field; a head, only its own kind."""
        sources: Sources = {}
        field = self._fields[0]
        for bundle in self.setup.start:
            theirs, target = bundle.card.architecture, bundle.card.target
            if target is None or theirs.backbone != self.architecture.backbone:
                raise unlike_network(bundle)
            same_field = (target.grid, target.scale) == (field.grid, field.scale)
            roles = ("encoder", "novelty", "head") if same_field else ("encoder", "novelty")
            for view in self.architecture.views:
                if like := theirs.view_like(view):
                    sources |= {f"{role}-{view.name}": (bundle, f"{role}-{like.name}") for role in roles}
        return sources

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        inherited = self.sources()
        for name, part in network.items():
            if isinstance(part, FieldHead) and name not in inherited:
                part.median_db.copy_(torch.tensor(self.target(rows).median_db))

    def loss(self, network: Network, rows: Indices) -> Tensor:
        """Each view learns alone: views that were free to cancel each other's errors would be worse alone."""
        total = torch.zeros((), device=self.device)
        for view in self.architecture.views:
            planes, turned = self._stack(view, rows), chance(len(rows), 0.5)
            planes = resampled(
                planes, small_placements(len(rows), view.side_px / planes.shape[-1]), view.side_px
            )
            planes = turned_over(recoloured(planes), turned, 2).to(
                self.device, memory_format=torch.channels_last
            )
            field_db = network[f"head-{view.name}"](pooled_halves(network[f"encoder-{view.name}"](planes)))
            total = total + self.field_loss(field_db, rows, turned)
        return total

    def field_loss(self, field_db: Tensor, rows: Indices, turned: Tensor) -> Tensor:
        """Smooth L1, in which severe eyes weigh more: missing their loss is the error that harms."""
        targets_db = self._targets_db[rows]
        weights = torch.where(targets_db.mean(dim=1) < SEVERE_MS_DB, self.recipe.severe_weight, 1.0)
        errors = functional.smooth_l1_loss(field_db, self.oriented(targets_db, turned), reduction="none")
        return (errors.mean(dim=1) * weights.to(self.device)).mean()

    def oriented(self, fields_db: Tensor, turned: Tensor) -> Tensor:
        order = upside_down_order(self._fields[0].grid)
        return torch.where(turned[:, None], fields_db[:, order], fields_db).to(self.device)

    def finish(self, network: Network, rows: Indices) -> None:
        if self.recipe.epochs == 0:
            return
        for view, halves in self.halves(network, rows).items():
            novelty = network[f"novelty-{view}"]
            assert isinstance(novelty, Novelty)
            novelty.fit(torch.from_numpy(halves).flatten(0, 1).to(self.device))

    def forward(self, network: Network) -> Forward:
        return Forward(TorchBackend(network), self.architecture, self._fields[0].grid)

    def halves(self, network: Network, rows: Indices) -> Halves:
        checksums = [self.examples[row].image_checksum for row in rows]
        _, firsts, repeats = np.unique(checksums, return_index=True, return_inverse=True)
        forward = self.forward(network)

        def encoded(view: View, batch: Indices) -> Array:
            return pooled(forward.cells(view.name, view.trimmed(self._stack(view, batch).numpy())))

        return {
            view.name: np.concatenate([encoded(view, b) for b in in_batches(rows[firsts], 8)], axis=1)[
                :, repeats
            ]
            for view in self.architecture.views
        }

    def context(self, rows: Indices) -> Array | None:
        return None

    def answer(self, network: Network, rows: Indices) -> Answers:
        forward, halves = self.forward(network), self.halves(network, rows)
        return {"raw_db": forward.field(halves, self.context(rows)), "novelty": forward.novelty(halves)}

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(np.abs(answers["raw_db"] - self.measured_db[rows]).mean())

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        examples, everyone = [self.examples[row] for row in rows], np.arange(len(self.examples))
        folds = np.array([example.fold for example in examples])
        all_folds = np.array([example.fold for example in self.examples])
        years = np.array([example.years_ahead for example in examples])
        held_out = HeldOutFields(answers["raw_db"], self.measured_db[rows], years, answers["novelty"])
        medians_db = {fold: self.target(everyone[all_folds != fold]).median_db for fold in set(folds)}
        calibrated = cross_calibrated(held_out, folds) | {
            "baseline_db": np.array([medians_db[f] for f in folds])
        }
        entries = {"target": self.target(everyone), "calibration": fit_calibration(held_out)}
        return Assessment(calibrated, entries | self.input_entries(), healthy_eye_limits(self.examples))

    def input_entries(self) -> dict[str, Any]:
        return {
            "inputs": [
                "image",
                *(["outlines"] if any(view.outlined for view in self.architecture.views) else []),
            ]
        }

    def _stack(self, view: View, rows: Indices) -> Tensor:
        return torch.stack(
            [self._planes[view.name][self.examples[row].image_checksum] for row in rows]
        ).float()
