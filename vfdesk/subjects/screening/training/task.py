"""DeepISP's two models: the present field, and its past course."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import compress
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.reading import Rejected
from vfdesk.exams.screening import SLOPE_RULE
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.task import Assessment, Task, TrainingSetup, pinball
from vfdesk.perimetry.grids import Flags, Floats, Indices
from vfdesk.perimetry.screening import POINTS
from vfdesk.phrases import phrase
from vfdesk.subjects.screening.card import (
    MAP_LEVELS,
    OUTPUTS,
    Arrays,
    ScreeningCalibration,
    ScreeningEntries,
    ScreeningRecipe,
    decoded,
    network_inputs,
)
from vfdesk.subjects.screening.inference.atlas import ATLAS_FILE
from vfdesk.subjects.screening.inference.look_up import LOOK_UP_FILE
from vfdesk.subjects.screening.network import ScreeningNetwork
from vfdesk.subjects.screening.training.answers import BY_COUNT, raw_answers
from vfdesk.subjects.screening.training.atlas import fit_atlas
from vfdesk.subjects.screening.training.calibrate import calibrated, fit_calibration
from vfdesk.subjects.screening.training.cohort import ScreeningExample, judged_rows, targets_of
from vfdesk.subjects.screening.training.contest import answered_by_count, held_out_look_up
from vfdesk.subjects.screening.training.fit_look_up import fit_look_up

_MIN_REAL_PATIENTS = 10
_MIN_EPOCH_ROWS = 1024  # a small cohort is gone through several times, each with other wrong responses
_SYNTHESISED_LIMIT = (
    "It learned from answers synthesised from Humphrey 24-2 fields. The eight points that lie on the 10-2 "
    "alone were interpolated within their hemifield, so it has not seen a defect that only they would find."
)
_NO_REAL_LIMIT = "It has never been tested on a real screening test."
_PAST_LIMIT = "It describes how a field has been changing. It is not a forecast."


class ScreeningTask(Task[ScreeningExample]):
    recipe: ScreeningRecipe

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        self._outputs, self._on_real = OUTPUTS[setup.kind.name], False

    def take(self, example: ScreeningExample) -> None:
        """The cohort has prepared everything."""

    def load(self, examples: Sequence[ScreeningExample], report: Report) -> list[Rejected]:
        rejected = super().load(examples, report)
        self._check_real_answers()
        outputs, tensor = self._outputs, partial(torch.tensor, dtype=torch.float32, device=self.device)
        self._measured, self._happened = (
            targets_of(examples, outputs.names),
            targets_of(examples, outputs.chances),
        )
        if examples:
            self._targets = tensor((self._measured - outputs.column("centre")) / outputs.column("unit"))
            self._events = tensor(self._happened)
            self._classes = tensor(np.array([example.classes for example in examples])).long()
            sources = [(e.own, e.neighbour or e.own, e.independent) for e in examples]
            seen = np.array([answered.seen for source in sources for answered in source])
            ages_years = np.array([answered.age_years for source in sources for answered in source])
            self._inputs = tensor(network_inputs(seen, ages_years)).reshape(len(examples), 3, -1)
        return rejected

    def _check_real_answers(self) -> None:
        real, variant = [example for example in self.examples if example.real], self.recipe.variant
        patients = len({example.patient for example in real})
        if (real or variant != "synthesised") and (
            patients < _MIN_REAL_PATIENTS or len({example.fold for example in real}) < 2
        ):
            raise RefusalError(
                phrase(
                    "The cohort has real screening answers of {} patients, and training or calibrating on "
                    "them takes at least {}, in two folds or more",
                    patients,
                    _MIN_REAL_PATIENTS,
                ),
                "Add more in s1 to s28, or train the synthesised variant on a table without them",
            )

    def begin(self, network: Network, rows: Indices, fold: str | None) -> None:
        if not self.setup.start:
            cast(ScreeningNetwork, network["screening"]).start_at(self._events[rows].mean(dim=0))

    def epoch_rows(self, rows: Indices, epoch: int) -> Indices:
        """The variant `both` learns from synthesised answers first, and spends its last half on real ones."""
        variant = self.recipe.variant
        self._on_real = variant == "real" or (variant == "both" and 2 * (epoch + 1) > self.recipe.epochs)
        chosen = rows[judged_rows(self.examples)[rows]] if self._on_real else rows
        return np.resize(chosen, max(len(chosen), _MIN_EPOCH_ROWS))

    def loss(self, network: Network, rows: Indices) -> Tensor:
        inputs, is_independent = self._drawn_inputs(rows)
        values, below, above, logits, maps = network["screening"](inputs).split(self._outputs.sizes, dim=1)
        errors = self._targets[rows] - values
        # The interval is for answers that share no noise with the field, and must not pull on the value.
        reaches = pinball(-errors.detach() - below, 0.95) + pinball(errors.detach() - above, 0.95)
        loss = errors.abs().sum(dim=1).mean() + (reaches.sum(dim=1) * is_independent).mean() * 3
        loss = loss + binary_cross_entropy_with_logits(logits, self._events[rows]) * logits.shape[1]
        if self._outputs.maps:
            by_class = maps.reshape(len(rows), -1, len(MAP_LEVELS)).transpose(1, 2)
            loss = loss + cross_entropy(by_class, self._classes[rows].flatten(1))
        return loss

    def _drawn_inputs(self, rows: Indices) -> tuple[Tensor, Tensor]:
        """Each test gets its own share of wrong responses: none in half of them, else up to the recipe's."""
        count, random = len(rows), partial(torch.rand, device=self.device)
        source = (random(count) < self.recipe.neighbour_share).long()
        if self._on_real:
            source.fill_(2)
        inputs = self._inputs[torch.as_tensor(rows, device=self.device), source]
        wrong = random(count, POINTS) < (2 * random(count, 1) - 1) * self.recipe.most_wrong_share
        inputs[:, :POINTS] = (inputs[:, :POINTS] - wrong.float()).abs()
        return inputs, source > 0

    def answer(self, network: Network, rows: Indices) -> Answers:
        network.eval()

        def run(seen: Flags, ages_years: Floats) -> Arrays:
            inputs = torch.tensor(network_inputs(seen, ages_years), dtype=torch.float32, device=self.device)
            with torch.inference_mode():
                return decoded(network["screening"](inputs).cpu().numpy(), self._outputs)

        answers = raw_answers(run, [self.examples[row] for row in rows], self._outputs)
        return {key: np.ascontiguousarray(values, dtype=float) for key, values in answers.items()}

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(np.abs(answers["values"] - self._measured[rows])[:, 0].mean())

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        """Each fold's answers are calibrated on the other folds', so that their coverage is earned."""
        examples = [self.examples[row] for row in rows]
        folds, judged = np.array([example.fold for example in examples]), judged_rows(examples)

        def fitted(among: Flags) -> ScreeningCalibration:
            raw = {key: values[among] for key, values in answers.items()}
            return fit_calibration(raw, self._measured[rows[among]], self._happened[rows[among]])

        scored: Answers = {}
        for fold in np.unique(folds):
            for key, values in calibrated(answers, fitted(judged & (folds != fold)), self._outputs).items():
                scored.setdefault(key, values.copy())[folds == fold] = values[folds == fold]
        scored |= held_out_look_up(examples, folds, self._outputs)
        by_count = answered_by_count(examples, scored, self._outputs)
        scored[BY_COUNT] = np.tile(by_count.astype(float), (len(rows), 1))
        look_up = fit_look_up(list(compress(self.examples, judged_rows(self.examples))), self._outputs)
        tables = {LOOK_UP_FILE: asdict(look_up) | {BY_COUNT: by_count.astype(float)}}
        if self._outputs.maps:
            seen = np.array([(example.real or example.own).seen for example in self.examples])
            atlas = fit_atlas(seen, self._ages_years(), self._measured[:, 0], self.recipe.seed)
            scored["archetypes"], tables[ATLAS_FILE] = atlas.shares(seen[rows]), asdict(atlas)
        evidence = Evidence.CLINICAL if self.recipe.variant == "real" else Evidence.DERIVED
        return Assessment(scored, self._card_entries(fitted(judged)), self._limits(), evidence, tables)

    def _ages_years(self) -> Floats:
        return np.array([example.own.age_years for example in self.examples])

    def _card_entries(self, calibration: ScreeningCalibration) -> dict[str, object]:
        ages_years = self._ages_years()
        return {
            "inputs": ["28 screening answers", "age"],
            "input_ranges": {"age": (np.floor(ages_years.min()), np.ceil(ages_years.max()))},
            "screening": ScreeningEntries(calibration=calibration),
        }

    def _limits(self) -> list[str]:
        return [
            *([] if self._outputs.maps else [_PAST_LIMIT, SLOPE_RULE]),
            *([] if self.recipe.variant == "real" else [_SYNTHESISED_LIMIT]),
            *([] if any(example.was_screened for example in self.examples) else [_NO_REAL_LIMIT]),
        ]
