"""A model's figures on a cohort, never from a patient that the scoring weights have seen."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.inference.anatomy import Anatomy, outline_maps
from vfdesk.inference.backend import open_backend
from vfdesk.inference.bundle import Bundle
from vfdesk.inference.estimator import Estimator
from vfdesk.training import anatomy_scores
from vfdesk.training.cohort import Example, patients_known
from vfdesk.training.field_scores import BASELINE_NAME, Pairs, paired_difference, score_fields
from vfdesk.training.held_out import Answers, HeldOut, stacked
from vfdesk.training.progress import Progress, Report, silently

CROSS_VALIDATION = "cross-validation by patient"
UNSEEN = "patients that the model never saw"

_SCORERS = {"finder": anatomy_scores.score_finder, "outlines": anatomy_scores.score_outlines}


@dataclass(frozen=True, slots=True)
class Evaluation:
    bundle: Bundle
    method: str
    examples: list[Example]
    answers: Answers
    rejected: list[Rejected]
    left_out_patients: int

    def metrics(self) -> dict[str, Any]:
        score = _SCORERS.get(self.bundle.card.architecture.kind, score_fields)
        return {
            "method": self.method,
            "patients": len({example.patient for example in self.examples}),
            "eyes": len({(example.patient, example.eye) for example in self.examples}),
            "examples": len(self.examples),
            "refused": len(self.rejected),
            "training_patients_left_out": self.left_out_patients,
            **score(self.examples, self.answers),
        }

    def pairs(self) -> Pairs:
        return Pairs.of(self.examples, self.answers)


def evaluate(
    bundle: Bundle,
    examples: Sequence[Example],
    *,
    cross_validation: bool = False,
    device: str = "auto",
    report: Report = silently,
) -> Evaluation:
    """Training patients are left out. A cohort of nobody else is scored on the stored held-out estimates."""
    seen = patients_known(examples, bundle.card.training_patients)
    unseen = [example for example in examples if example.patient not in seen]
    if unseen and not cross_validation:
        method, chosen, answer = UNSEEN, unseen, _live_answers(bundle, device)
    else:
        held_out = HeldOut(bundle)
        method, answer = CROSS_VALIDATION, partial(_stored_answer, bundle, held_out)
        chosen = [example for example in examples if held_out.answer(example) is not None]
    scored, singles, rejected = [], [], []
    for done, example in enumerate(chosen, start=1):
        try:
            singles.append(answer(example))
            scored.append(example)
        except RefusalError as error:
            rejected.append(example.rejected(error))
        report(Progress(f"Evaluating {bundle.card.name}", done, len(chosen)))
    if not scored:
        raise _nothing_to_score(bundle, rejected)
    left_out = len(seen - {example.patient for example in chosen})
    return Evaluation(bundle, method, scored, stacked(singles), rejected, left_out)


def compare(
    evaluation: Evaluation, other: Bundle, *, device: str = "auto", report: Report = silently
) -> dict[str, Any]:
    """Pair by pair, on the examples that both models can be scored on honestly.

    A model of another kind of field cannot be scored on them at all, so the trivial baseline stands in.
    """
    own, theirs = evaluation.bundle.card.target, other.card.target
    if own is None or theirs is None:
        raise RefusalError("Only models of fields can be compared", "Choose two such models")
    pairs = evaluation.pairs()
    if (own.pattern, own.scale) != (theirs.pattern, theirs.scale):
        baseline = Pairs.of(pairs.examples, {"db": pairs.answers["baseline_db"]})
        return {"other": BASELINE_NAME, "instead_of": other.card.name, **paired_difference(pairs, baseline)}
    seen, held_out = patients_known(pairs.examples, other.card.training_patients), HeldOut(other)
    live, answers = _live_answers(other, device), {}
    for done, example in enumerate(pairs.examples, start=1):
        with suppress(RefusalError):
            if answer := held_out.answer(example) if example.patient in seen else live(example):
                answers[example] = answer
        report(Progress(f"Evaluating {other.card.name}", done, len(pairs.examples)))
    if not answers:
        raise _nothing_to_score(other, [])
    pairs = pairs.where(np.array([example in answers for example in pairs.examples]))
    other_pairs = Pairs.of(pairs.examples, stacked(list(answers.values())))
    return {"other": other.card.name, **paired_difference(pairs, other_pairs)}


def _nothing_to_score(bundle: Bundle, rejected: list[Rejected]) -> RefusalError:
    if rejected:
        return RefusalError(
            f"No row could be scored. {rejected[0].message.rstrip('.')}", "Then evaluate again"
        )
    return RefusalError(
        f"The cohort holds no patient that {bundle.card.name} can be scored on: "
        "it has learned from each patient, or has no held-out estimate for their photographs",
        "Give a cohort with other patients",
    )


def _check_target(bundle: Bundle, example: Example) -> None:
    target = bundle.card.target
    if target is None:
        return
    field = example.complete_field()
    if (field.grid, field.scale) != (target.grid, target.scale):
        raise RefusalError(
            f"Its field is {field.scale.value} {field.grid.name}, and {bundle.card.name} estimates "
            f"{target.scale.value} {target.pattern}, which cannot be subtracted from it",
            "Fine-tune a model on this kind of field",
        )


def _stored_answer(bundle: Bundle, held_out: HeldOut, example: Example) -> Answers:
    _check_target(bundle, example)
    answer = held_out.answer(example)
    assert answer is not None
    return answer


def _live_answers(bundle: Bundle, device: str) -> Callable[[Example], Answers]:
    kind = bundle.card.architecture.kind
    if kind == "finder":
        return partial(
            anatomy_scores.sighting_answer, network=partial(open_backend(bundle, device).run, "finder")
        )
    if kind == "outlines":
        return _live_outlines(bundle, device)
    return _live_fields(bundle, device)


def _live_outlines(bundle: Bundle, device: str) -> Callable[[Example], Answers]:
    anatomy, backend, view = Anatomy(device), open_backend(bundle, device), bundle.card.architecture.views[0]

    def answer(example: Example) -> Answers:
        fundus = example.locate(anatomy)
        stated = view.trimmed(anatomy_scores.stated_masks(example, fundus, view))
        return anatomy_scores.overlap_answer(outline_maps(backend, fundus.prepared(view)), stated)

    return answer


def _live_fields(bundle: Bundle, device: str) -> Callable[[Example], Answers]:
    estimator = Estimator(str(bundle.folder.resolve()), device)
    target = estimator.models[0].target
    counted = ~target.grid.blind_spot

    def answer(example: Example) -> Answers:
        _check_target(bundle, example)
        photo = example.photograph()
        examined = estimator.examine(photo, example.eye, example.box(photo))
        # A model of the present is scored on later fields too: that is the baseline for one that looks ahead.
        estimate = examined.estimate(example.history, example.years_ahead if examined.horizon_years else 0.0)
        return {
            "db": estimate.field.db[counted],
            "low_db": estimate.low_db[counted],
            "high_db": estimate.high_db[counted],
            "ms_quantiles_db": estimate.ms_quantiles_db,
            "baseline_db": np.array(target.median_db),
        }

    return answer
