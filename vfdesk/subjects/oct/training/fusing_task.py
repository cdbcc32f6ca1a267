"""What the two policies' tasks share: their loss, and the calibration of three fields."""

from dataclasses import replace

import numpy as np
from torch import Tensor
from torch.nn import functional

from vfdesk.modelling.training.calibrate import HeldOutFields, fit_calibration, fit_deepening
from vfdesk.modelling.training.cohort import Ex
from vfdesk.modelling.training.field_task import MeasuredTask
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.task import Assessment
from vfdesk.perimetry.grids import Floats, Indices
from vfdesk.subjects.oct.card import IMAGE, OCT, POLICY
from vfdesk.subjects.oct.inference.sub_model_fields import Opinions
from vfdesk.subjects.oct.training.scores import FUSED, corrected_fields, trial_figures


def choice_loss(logits: Tensor, image_db: Tensor, oct_db: Tensor, targets_db: Tensor) -> Tensor:
    """Cross-entropy with which source is closer, weighted by what the wrong choice would cost in dB."""
    gain_db = (image_db - targets_db).abs() - (oct_db - targets_db).abs()
    return functional.binary_cross_entropy_with_logits(logits, (gain_db > 0).float(), gain_db.abs())


class FusingTask(MeasuredTask[Ex]):
    """Trains a policy. Answers hold `Opinions` for each trial, and the novelty of each source and both."""

    def error(self, rows: Indices, answers: Answers) -> float:
        return super().error(rows, {"raw_db": _opinions(answers).soft_db[:, 0]})

    def assess(self, rows: Indices, answers: Answers) -> Assessment:
        opinions, measured_db = _opinions(answers), self.measured_db[rows]

        def held_out(raw_db: Floats, novelty: str) -> HeldOutFields:
            is_weak = novelty == "oct_novelty" and self.architecture.kind == POLICY
            now, grid = np.zeros(len(rows)), self.first_field.grid
            return HeldOutFields(
                raw_db[:, 0], measured_db, now, answers[novelty], grid, measured_db.mean(axis=1), is_weak
            )

        fields = {
            FUSED: held_out(opinions.soft_db, "novelty"),
            IMAGE: held_out(opinions.image_db, "image_novelty"),
            OCT: held_out(opinions.oct_db, "oct_novelty"),
        }
        folds = np.array([self.examples[row].fold for row in rows])
        deepenings = {
            fold: {name: fit_deepening(each.where(folds != fold)) for name, each in fields.items()}
            for fold in set(folds)
        }
        singles = []
        for place, fold in enumerate(folds):
            own = _opinions({key: values[place] for key, values in answers.items()})
            trials_db = corrected_fields(own, deepenings[fold]) | {"choice": own.choice}
            as_given = {key: values[0] for key, values in trials_db.items() if key != "soft_db"}
            singles.append(as_given | {"trials": trial_figures(own, measured_db[place], deepenings[fold])})
        fused = super().assess(rows, {"raw_db": fields[FUSED].raw_db, "novelty": answers["novelty"]})
        sources = {name: fit_calibration(fields[name]) for name in (IMAGE, OCT)}
        return replace(
            fused,
            answers=fused.answers | stacked(singles),
            card_entries=fused.card_entries | {"sources": sources},
        )


def _opinions(answers: Answers) -> Opinions:
    return Opinions(answers["image_db"], answers["oct_db"], answers["choice"])
