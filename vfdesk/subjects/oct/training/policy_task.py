"""`policy`: the RNFL sub-model, then a policy between it and a finished model of the photograph.

A sub-model looks better than it is on the patients that it learned from. So the policy sees each photograph
through the fold that held its patient out, and each eye's RNFL through the member that was kept from it.
"""

from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.errors import RefusalError
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.augment import numpy_generator
from vfdesk.modelling.training.cohort import patients_known
from vfdesk.modelling.training.field_pairs import check_target
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.starting_weights import StartingWeights
from vfdesk.modelling.training.task import Assessment, Sources, TrainingSetup, TrainingStage
from vfdesk.perimetry.grids import Indices
from vfdesk.phrases import phrase
from vfdesk.subjects.oct.inference.rnfl_model import rnfl_numbers, thicknesses_um
from vfdesk.subjects.oct.training import spoiled_sources as trials
from vfdesk.subjects.oct.training.answers import PhotoCopies, photo_copies, policy_trials
from vfdesk.subjects.oct.training.cohort import PolicyExample
from vfdesk.subjects.oct.training.fusing_task import FusingTask
from vfdesk.subjects.oct.training.rnfl_task import RnflTask
from vfdesk.subjects.photo.card import PhotoCard
from vfdesk.subjects.photo.inference.anatomy import Anatomy
from vfdesk.subjects.photo.inference.forward import FieldForward
from vfdesk.subjects.photo.training.field_task import inheriting_glaucoma

_TRIAL_SHARES = (0.4, *[0.1] * 6)
# What the RNFL must gain to be preferred. Without it, the policy follows the luck of a hundred patients.
_COST_OF_RNFL_DB = 0.1
_HOW_TRAINED = (
    "Its policy was also trained on spoilt photographs and RNFL values, of the kinds that its trials use. "
    "Wrong values that look like an eye's cannot be told from right ones."
)


class PolicyTask(FusingTask[PolicyExample], RnflTask[PolicyExample]):
    is_weak = False

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        self._base, self._anatomy = self.build_on_photograph_model(), Anatomy(setup.device)
        self._start, self._copies = StartingWeights((self._base,)), dict[str, PhotoCopies]()
        self._seen_by, self._forward = cache(self._start.fingerprints), cache(self._fold_forward)

    def sources(self) -> Sources:
        return {part: (self._base, part) for part in self._base.parts}

    def _fold_forward(self, fold: str | None) -> FieldForward:
        card = self._base.card_as(PhotoCard)
        network = self._start.network(card.architecture, self.sources(), fold)
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return FieldForward(TorchBackend(network), card.architecture, card.target.grid)

    def take(self, example: PolicyExample) -> None:
        self.check_field(example)
        super().take(example)
        check_target(self._base, example)
        if patients_known([example], self._seen_by(example.fold)):
            raise RefusalError(
                phrase("The model {} has learned from this patient", self._base.card.name),
                "Start from the folder that it was trained in, which has its folds, and use the same folds",
            )
        if example.image_checksum not in self._copies:
            fundus = example.locate_for(self._anatomy, self.architecture.views)
            copies = photo_copies(self._forward(example.fold), fundus, example.image_checksum)
            self._copies[example.image_checksum] = copies

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        super().begin(network, rows, fold)
        for name in self.sources():
            network[name].requires_grad_(False)

    def stages(self) -> list[TrainingStage]:
        return [TrainingStage(self.loss, ("rnfl",)), TrainingStage(self._policy_loss, ("policy",))]

    def _policy_loss(self, network: Network, rows: Indices) -> Tensor:
        """The error of the soft field itself, which is the one that is reported."""
        image_db, cues, numbers = (values.to(self.device) for values in self._drawn_trials(rows))
        with torch.no_grad():
            oct_db = network["rnfl"](numbers)[torch.arange(len(rows)), self.held_out_member[rows]]
        choice = network["policy"](image_db, oct_db, cues, numbers).sigmoid()
        fused_db, targets_db = torch.lerp(image_db, oct_db, choice), self.targets_db[rows].to(self.device)
        return functional.smooth_l1_loss(fused_db, targets_db) + _COST_OF_RNFL_DB * choice.mean()

    def _drawn_trials(self, rows: Indices) -> tuple[Tensor, ...]:
        """The photograph's field and cues, and the RNFL's numbers, each row in a trial drawn at random."""
        rng, numbers, fields_db, cues = numpy_generator(), self.numbers[rows], [], []
        for place, trial in enumerate(rng.choice(len(_TRIAL_SHARES), len(rows), p=_TRIAL_SHARES)):
            example = self.examples[rows[place]]
            copies = self._copies[example.image_checksum]
            fields_db.append(copies.raw_db[trials.IMAGE_COPY[trial]])
            cues.append(copies.cues[trials.IMAGE_COPY[trial]])
            if trials.OCT_COPY[trial]:
                values_um = thicknesses_um(example.dated.rnfl)
                spoilt_um = trials.spoilt_rnfl_um(values_um, trials.POLICY_TRIALS[trial], rng)
                numbers[place, :5] = torch.from_numpy(rnfl_numbers(spoilt_um, None)[:5])
        return torch.tensor(np.array(fields_db), dtype=torch.float32), torch.tensor(np.array(cues)), numbers

    def answer(self, network: Network, rows: Indices) -> Answers:
        backend, singles = TorchBackend(network), []
        for example in (self.examples[row] for row in rows):
            copies = self._copies[example.image_checksum]
            opinions = policy_trials(backend, copies, example, None)
            singles.append(asdict(opinions) | {"novelty": copies.novelty[0]})
        answers = stacked(singles)
        return answers | {"image_novelty": answers["novelty"], "oct_novelty": np.ones(len(rows))}

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        assessment = inheriting_glaucoma(super().assess(rows, answers), self._base)
        return replace(assessment, limits=[*assessment.limits, _HOW_TRAINED])

    def input_entries(self) -> dict[str, Any]:
        entries = super().input_entries()
        return entries | {"inputs": [*self._base.card.inputs, *entries["inputs"]]}
