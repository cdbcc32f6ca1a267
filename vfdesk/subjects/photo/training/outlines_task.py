"""`outlines`: the disc and the cup, from masks."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.augment import chance, recoloured, resampled, small_placements, turned_over
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.image_store import ImageStore
from vfdesk.modelling.training.task import Task, TrainingSetup
from vfdesk.perimetry.grids import Indices
from vfdesk.subjects.photo.inference.anatomy import Anatomy, outline_maps
from vfdesk.subjects.photo.training.anatomy_scores import overlap_answer, stated_masks
from vfdesk.subjects.photo.training.cohort import PhotoExample


class OutlinesTask(Task[PhotoExample]):
    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        self._view, self._anatomy = setup.spec.views[0], Anatomy(setup.device)
        self._layers = ImageStore()  # by row: three planes, then the masks of disc and cup

    def take(self, example: PhotoExample) -> None:
        fundus = example.locate(self._anatomy)
        layers = np.concatenate([fundus.with_margin(self._view), stated_masks(example, fundus, self._view)])
        self._layers[len(self.examples)] = layers.astype(np.float16)

    def loss(self, network: Network, rows: Indices) -> Tensor:
        layers, side_px = torch.from_numpy(self._layers.stack(rows)).float(), self._view.side_px
        layers = resampled(
            layers, small_placements(len(rows), side_px / layers.shape[-1]), side_px, "bilinear"
        )
        layers = turned_over(layers, chance(len(rows), 0.5), 2)
        logits = network["outlines"](recoloured(layers[:, :3]).to(self.device))
        masks, found = functional.avg_pool2d(layers[:, 3:], 2).to(self.device), logits.sigmoid()
        dice = (2 * (found * masks).sum(dim=(2, 3)) + 1) / ((found + masks).sum(dim=(2, 3)) + 1)
        return functional.binary_cross_entropy_with_logits(logits, masks) + 1 - dice.mean()

    def answer(self, network: Network, rows: Indices) -> Answers:
        backend = TorchBackend(network)
        inner = (self._view.trimmed(self._layers[row].astype(np.float32)) for row in rows)
        return stacked([overlap_answer(outline_maps(backend, layers[:3]), layers[3:]) for layers in inner])

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(1 - answers["dice"].mean())
