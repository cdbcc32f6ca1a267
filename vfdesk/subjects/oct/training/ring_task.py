"""`ring-policy` in the paper's stages: each sub-model alone, then the policy between the two."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.backend import Array
from vfdesk.modelling.calibration import HIGHEST_DB
from vfdesk.modelling.card import OCT_DEVICE
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.augment import numpy_generator, per_picture, placements, resampled, uniform
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.image_store import ImageStore
from vfdesk.modelling.training.task import Assessment, TrainingSetup, TrainingStage, in_batches, sampled
from vfdesk.perimetry.grids import Indices
from vfdesk.subjects.oct.card import BSCAN, INFRARED, ring_views
from vfdesk.subjects.oct.inference.ring_model import RingForward, ring_planes
from vfdesk.subjects.oct.network.ring_policy import PooledHead
from vfdesk.subjects.oct.training.answers import ring_trials
from vfdesk.subjects.oct.training.cohort import RingExample
from vfdesk.subjects.oct.training.fusing_task import FusingTask, choice_loss
from vfdesk.subjects.oct.training.spoiled_sources import spoilt_at_random
from vfdesk.subjects.photo.inference.forward import pooled
from vfdesk.subjects.photo.network.heads import Novelty

_VIEWS = (INFRARED, BSCAN)
_ALPHA = 2.0
_SPOILT_SHARE = 0.2  # of the policy's examples, for each of the two images
_HOW_TRAINED = (
    "Unlike the paper's, its policy was also trained on examples with one image spoilt by noise, blur or "
    "lost signal. The trials use noise and lost signal too, so they say nothing of other faults."
)


def sensitivity_weighted_loss(field_db: Tensor, targets_db: Tensor) -> Tensor:
    """The paper's, on sensitivities from 0 to 1: errors in deep loss count up to three times as much."""
    truth = targets_db.clamp(0, HIGHEST_DB) / HIGHEST_DB
    return ((truth - field_db / HIGHEST_DB) ** 2 / (1 + _ALPHA * truth)).mean()


class RingTask(FusingTask[RingExample]):
    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        self.architecture = replace(self.architecture, views=ring_views(self.recipe.backbone))
        self._planes = ImageStore()  # by row
        self._devices: set[str] = set()
        self._has_simulated_scans = False

    def take(self, example: RingExample) -> None:
        self.check_field(example)
        scan = example.scan()
        planes = ring_planes(scan, example.eye, self.architecture.views[0].side_px)
        self._planes[len(self.examples)] = planes.astype(np.float16)
        self._devices.add(scan.device)
        self._has_simulated_scans |= scan.simulated

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        for name, part in network.items():
            if isinstance(part, PooledHead) and name not in self.sources():
                part.median_db.copy_(torch.tensor(self.target(rows).median_db))

    def stages(self) -> list[TrainingStage]:
        sub_models = [
            TrainingStage(partial(self._sub_model_loss, view), (f"encoder-{view}", f"head-{view}"))
            for view in _VIEWS
        ]
        return [*sub_models, TrainingStage(self.loss, ("policy",))]

    def _sub_model_loss(self, view: str, network: Network, rows: Indices) -> Tensor:
        cells = network[f"encoder-{view}"](self._varied(view, rows).to(self.device))
        return sensitivity_weighted_loss(
            network[f"head-{view}"](cells), self.targets_db[rows].to(self.device)
        )

    def loss(self, network: Network, rows: Indices) -> Tensor:
        rng, planes = numpy_generator(), [self._varied(view, rows).numpy() for view in _VIEWS]
        for place, draw in enumerate(rng.random(len(rows))):
            if (source := int(draw / _SPOILT_SHARE)) < len(_VIEWS):
                planes[source][place] = spoilt_at_random(planes[source][place], rng)
        with torch.no_grad():
            cells = [
                network[f"encoder-{view}"](torch.from_numpy(own).to(self.device))
                for view, own in zip(_VIEWS, planes, strict=True)
            ]
            image_db, oct_db = (
                network[f"head-{view}"](own).clamp(0, HIGHEST_DB)
                for view, own in zip(_VIEWS, cells, strict=True)
            )
        return choice_loss(network["policy"](*cells), image_db, oct_db, self.targets_db[rows].to(self.device))

    def _stack(self, view: str, rows: Indices) -> Array:
        return np.stack([self._planes[row][_VIEWS.index(view)] for row in rows]).astype(np.float32)

    def _varied(self, view: str, rows: Indices) -> Tensor:
        """Angles round the disc are what is learned, so nothing turns and a B-scan moves only in depth."""
        planes, count = torch.from_numpy(self._stack(view, rows)), len(rows)
        reach = torch.tensor([0.04, 0.04] if view == INFRARED else [0.0, 0.08])
        shifts = uniform(2 * count, -1, 1).view(-1, 2) * reach
        placement = placements(torch.ones(count), torch.zeros(count), shifts)
        return resampled(planes, placement, planes.shape[-1], "nearest") * per_picture(
            uniform(count, 0.9, 1.1)
        )

    def _cells(self, forward: RingForward, view: str, rows: Indices) -> Array:
        return np.concatenate(
            [forward.cells(view, self._stack(view, batch)) for batch in in_batches(rows, 32)]
        )

    def finish(self, network: Network, rows: Indices) -> None:
        forward = RingForward(TorchBackend(network))
        for view in _VIEWS:
            novelty = network[f"novelty-{view}"]
            assert isinstance(novelty, Novelty)
            halves = [pooled(self._cells(forward, view, batch)) for batch in in_batches(sampled(rows), 256)]
            novelty.fit(torch.from_numpy(np.concatenate(halves)).to(self.device))

    def curve_error(self, network: Network, rows: Indices) -> float:
        """The error without the trials and the occlusion, which cost thirty times as much."""
        forward = RingForward(TorchBackend(network))
        fields_db = [
            forward.opinions(*(self._cells(forward, view, batch) for view in _VIEWS)).soft_db
            for batch in in_batches(rows, 256)
        ]
        return float(np.abs(np.concatenate(fields_db) - self.measured_db[rows]).mean())

    def answer(self, network: Network, rows: Indices) -> Answers:
        forward = RingForward(TorchBackend(network))
        found = (
            ring_trials(forward, self._planes[row].astype(np.float32), self.examples[row]) for row in rows
        )
        answers = stacked([asdict(opinions) | others for opinions, others in found])
        return answers | {"novelty": np.minimum(answers["image_novelty"], answers["oct_novelty"])}

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        fused = super().assess(rows, answers)
        peaks = {"peaks_deg": answers["peaks_deg"]}
        evidence = Evidence.SIMULATED if self._has_simulated_scans else fused.evidence
        limits = [*fused.limits, _HOW_TRAINED]
        return replace(fused, answers=fused.answers | peaks, limits=limits, evidence=evidence)

    def input_entries(self) -> dict[str, Any]:
        return {"inputs": list(_VIEWS), "input_categories": {OCT_DEVICE: sorted(self._devices - {""})}}
