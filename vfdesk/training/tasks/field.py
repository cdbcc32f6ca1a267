"""EDL: a field from one or more views of a photograph."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.imaging.views import View
from vfdesk.inference.anatomy import Anatomy
from vfdesk.inference.backend import Array
from vfdesk.inference.forward import Forward, Halves, pooled, upside_down_order
from vfdesk.inference.torch_backend import TorchBackend
from vfdesk.networks.encoder import pooled_halves
from vfdesk.networks.heads import FieldHead, Novelty
from vfdesk.networks.network import Network
from vfdesk.perimetry.grids import Indices
from vfdesk.training.augment import chance, recoloured, resampled, small_placements, turned_over
from vfdesk.training.family import Setup
from vfdesk.training.held_out import Answers, joined
from vfdesk.training.image_store import ImageStore
from vfdesk.training.photo_cohort import PhotoExample
from vfdesk.training.tasks.base import MOST_ROWS_IN_MEMORY, Sources, in_batches, sampled, unlike_network
from vfdesk.training.tasks.measured import MeasuredTask


class FieldTask(MeasuredTask[PhotoExample]):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if setup.recipe.backbone != setup.spec.recipe.backbone:
            views = tuple(replace(view, backbone="") for view in setup.spec.views)
            self.architecture = replace(self.architecture, views=views)
        self._anatomy = Anatomy(setup.device)
        self._planes = ImageStore()  # by view and image checksum

    def take(self, example: PhotoExample) -> None:
        self.check_field(example)
        views = self.architecture.views
        if (views[-1].name, example.image_checksum) not in self._planes:
            fundus = example.locate_for(self._anatomy, views)
            for view in views:
                self._planes[view.name, example.image_checksum] = fundus.with_margin(view).astype(np.float16)

    def sources(self) -> Sources:
        """An encoder serves any field; a head, only its own kind."""
        sources: Sources = {}
        field = self.first_field
        for bundle in self.setup.start:
            theirs, target = bundle.card.architecture, bundle.card.target
            pairs = [
                (view, like)
                for view in self.architecture.views
                if (like := theirs.view_like(view, self.architecture.backbone_of(view)))
            ]
            if target is None or not pairs:
                raise unlike_network(bundle)
            same_field = (target.grid, target.scale) == (field.grid, field.scale)
            roles = ("encoder", "novelty", "head") if same_field else ("encoder", "novelty")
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
        targets_db = self.oriented(self.targets_db[rows], turned)
        errors = functional.smooth_l1_loss(field_db, targets_db, reduction="none")
        return (errors.mean(dim=1) * self.severity_weights(rows).to(self.device)).mean()

    def oriented(self, fields_db: Tensor, turned: Tensor) -> Tensor:
        order = upside_down_order(self.first_field.grid)
        return torch.where(turned[:, None], fields_db[:, order], fields_db).to(self.device)

    def finish(self, network: Network, rows: Indices) -> None:
        if self.recipe.epochs == 0:
            return
        for view, halves in self.halves(network, sampled(rows)).items():
            novelty = network[f"novelty-{view}"]
            assert isinstance(novelty, Novelty)
            novelty.fit(torch.from_numpy(halves).flatten(0, 1).to(self.device))

    def forward(self, network: Network) -> Forward:
        return Forward(TorchBackend(network), self.architecture, self.first_field.grid)

    def halves(self, network: Network, rows: Indices) -> Halves:
        checksums = [self.examples[row].image_checksum for row in rows]
        _, firsts, repeats = np.unique(checksums, return_index=True, return_inverse=True)
        forward = self.forward(network)

        def encoded(view: View) -> Array:
            halves = None
            for places in in_batches(np.arange(len(firsts)), 8):
                planes = view.trimmed(self._stack(view, rows[firsts[places]]).numpy())
                found = pooled(forward.cells(view.name, planes))
                # One array: small results that were kept apart would pin the freed memory between them.
                if halves is None:
                    halves = np.empty((2, len(firsts), *found.shape[2:]), np.float32)
                halves[:, places] = found
            assert halves is not None
            return halves[:, repeats]

        return {view.name: encoded(view) for view in self.architecture.views}

    def context(self, rows: Indices) -> Array | None:
        return None

    def answer(self, network: Network, rows: Indices) -> Answers:
        forward = self.forward(network)

        def of(batch: Indices) -> Answers:
            halves = self.halves(network, batch)
            return {"raw_db": forward.field(halves, self.context(batch)), "novelty": forward.novelty(halves)}

        return joined([of(batch) for batch in in_batches(rows, MOST_ROWS_IN_MEMORY)])

    def input_entries(self) -> dict[str, Any]:
        return {
            "inputs": [
                "image",
                *(["outlines"] if any(view.outlined for view in self.architecture.views) else []),
            ]
        }

    def _stack(self, view: View, rows: Indices) -> Tensor:
        keys = ((view.name, self.examples[row].image_checksum) for row in rows)
        return torch.from_numpy(self._planes.stack(keys)).float()
