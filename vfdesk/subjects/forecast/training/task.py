"""Trains the forecast network: medians, quantiles and the chance of loss together."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.card import FieldTarget
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.held_out import Answers, joined
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.task import Assessment, Sources, Task, in_batches, pinball, unlike_network
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats, Indices
from vfdesk.phrases import phrase
from vfdesk.subjects.forecast.card import ForecastCard, Spread
from vfdesk.subjects.forecast.inference.features import ForecastInput, encode
from vfdesk.subjects.forecast.inference.model import forecast_input
from vfdesk.subjects.forecast.training.calibrate import fit_calibration, lost
from vfdesk.subjects.forecast.training.cohort import FollowUpExample
from vfdesk.subjects.forecast.training.scores import WORSENED_DB, answers_of, last_fields

_CUT_SHORT_SHARE = 0.6  # of examples that may lose their later tests, which teaches long horizons
_WITHOUT_AGE_SHARE = 0.15
_RECIPE_EXAMPLES = 750
_MS_WEIGHT = 0.15
_LIMITS = (
    "It forecasts what a test would read, and knows nothing of treatment, surgery or cataract. "
    "Its patients were under care: it does not say what would happen without.",
    f"It cannot tell which eye will suddenly worsen. For those that fell by over {WORSENED_DB:g} dB, "
    "its forecasts are too hopeful and its intervals too narrow: see their own figures.",
    "A point's chance of loss counts from its last reading, so it includes the noise of both tests.",
)


class ForecastTask(Task[FollowUpExample]):
    def load(self, examples: Sequence[FollowUpExample], report: Report) -> list[Rejected]:
        kinds = {f"{e.field.scale.value} {e.field.grid.name}" for e in examples if e.field}
        if len(kinds) > 1:
            raise RefusalError(
                phrase("The cohort holds {} series, which are never pooled", " and ".join(sorted(kinds))),
                "Train one model on each kind of field",
            )
        # A larger cohort needs less restraint, and affords larger batches.
        size, recipe = max(1.0, len(examples) / _RECIPE_EXAMPLES), self.recipe
        self.recipe = replace(
            recipe, batch_size=round(recipe.batch_size * size**0.5), weight_decay=recipe.weight_decay / size
        )
        return super().load(examples, report)

    def take(self, example: FollowUpExample) -> None:
        example.complete_field()

    @cached_property
    def _field(self) -> Field:
        return self.examples[0].complete_field()

    @cached_property
    def _measured_db(self) -> Floats:
        return FieldPairs.of(self.examples, {}).measured_db

    @cached_property
    def _ranges(self) -> dict[str, tuple[float, float]]:
        """The inputs' ranges without their thin tails, where the data is too sparse or is wrong."""
        horizons = [e.from_first(count + 1)[1] for e in self.examples for count in range(len(e.earlier))]
        soonest, furthest = np.quantile(horizons, [0.005, 0.98])
        ranges = {
            "fields": (1.0, float(max(len(example.earlier) for example in self.examples))),
            "years": (round(soonest, 1), min(math.ceil(2 * furthest) / 2, round(max(horizons), 1))),
        }
        if ages := [age for example in self.examples if (age := example.history.age_years) is not None]:
            youngest, oldest = np.quantile(ages, [0.005, 0.995])
            ranges["age"] = (math.floor(youngest), math.ceil(oldest))
        return ranges

    def complete_architecture(self) -> Architecture:
        self.architecture = replace(self.architecture, points=self._measured_db.shape[1])
        return self.architecture

    def sources(self) -> Sources:
        for bundle in self.setup.start:
            if not isinstance(bundle.card, ForecastCard) or bundle.card.target.scale is not self._field.scale:
                raise unlike_network(bundle)
        return super().sources()

    def loss(self, network: Network, rows: Indices) -> Tensor:
        draws = torch.rand(len(rows), 3).tolist()
        questions = [self._varied(self.examples[row], *draw) for row, draw in zip(rows, draws, strict=True)]
        median_db, down_db, up_db, logits = self._run(network, questions).unbind(dim=2)
        measured_db = self._measured_db[rows]
        target_db = self._tensor(np.column_stack([measured_db, measured_db.mean(axis=1)]))
        # A median under 0 dB is shown as 0, and so is hardly wrong at a blind point.
        errors_db = (target_db - functional.leaky_relu(median_db, 0.1)).abs()
        residuals_db = target_db - median_db.detach()
        errors_db = errors_db + pinball(residuals_db + down_db, 0.05) + pinball(residuals_db - up_db, 0.95)
        happened = self._tensor(lost(np.array([one.db[-1] for one in questions]), measured_db))
        chance = functional.binary_cross_entropy_with_logits(logits[:, :-1], happened)
        return errors_db[:, :-1].mean() + _MS_WEIGHT * errors_db[:, -1].mean() + chance

    def _varied(self, example: FollowUpExample, cut: float, kept: float, aged: float) -> ForecastInput:
        count = len(example.earlier)
        asked = example.from_first(1 + int(kept * count) if cut < _CUT_SHORT_SHARE else count)
        question = forecast_input(*asked, self._ranges)
        return replace(question, age_years=None) if aged < _WITHOUT_AGE_SHARE else question

    def _tensor(self, values: Floats | Flags) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def _run(self, network: Network, questions: Sequence[ForecastInput]) -> Tensor:
        inputs = encode(questions, self._field.grid)
        return network["forecast"](*(torch.from_numpy(values).to(self.device) for values in inputs))

    @torch.no_grad()
    def answer(self, network: Network, rows: Indices) -> Answers:
        def raw(batch: Indices) -> Answers:
            ways = {"near": FollowUpExample.from_all, "far": FollowUpExample.from_afar}
            posed = {
                k: [forecast_input(*way(self.examples[i]), self._ranges) for i in batch]
                for k, way in ways.items()
            }
            return {k: self._run(network, one).cpu().double().numpy() for k, one in posed.items()}

        network.eval()
        return joined([raw(batch) for batch in in_batches(rows, 256)])

    def error(self, rows: Indices, answers: Answers) -> float:
        return float(np.abs(Spread.of(answers["near"][:, :-1]).db - self._measured_db[rows]).mean())

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        """Each fold is calibrated by the others, so that no patient's own field shapes their forecast."""
        examples, measured_db = [self.examples[row] for row in rows], self._measured_db[rows]
        folds, last_db = np.array([example.fold for example in examples]), last_fields(examples)
        parts, places = [], []
        for fold in np.unique(folds):
            own, others = np.flatnonzero(folds == fold), folds != fold
            calibration = fit_calibration(answers["near"][others], last_db[others], measured_db[others])
            near, far = (calibration.apply(answers[key][own], last_db[own]) for key in ("near", "far"))
            parts.append(answers_of([examples[place] for place in own], near, far))
            places.append(own)
        order = np.concatenate(places).argsort()
        median_db = np.median(self._measured_db, axis=0).round(2).tolist()
        entries = {
            "inputs": list(self._ranges),
            "input_ranges": self._ranges,
            "target": FieldTarget(
                pattern=self._field.grid.name, scale=self._field.scale, median_db=median_db
            ),
            "forecast_calibration": fit_calibration(answers["near"], last_db, measured_db),
        }
        return Assessment({key: values[order] for key, values in joined(parts).items()}, entries, _LIMITS)
