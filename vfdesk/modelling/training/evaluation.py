"""A model's figures on a cohort, never from a patient that the scoring weights have seen."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import FieldCard
from vfdesk.modelling.serving import is_simulated
from vfdesk.modelling.training.cohort import Example, patients_known
from vfdesk.modelling.training.family import family_of
from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.field_scores import BASELINE_NAME, paired_difference
from vfdesk.modelling.training.held_out import Answers, HeldOut, stacked
from vfdesk.modelling.training.progress import Progress, Report, silently
from vfdesk.phrases import phrase

CROSS_VALIDATION = "cross-validation by patient"
UNSEEN = "patients that the model never saw"


@dataclass(frozen=True, slots=True)
class Evaluation:
    bundle: Bundle
    method: str
    examples: list[Any]  # of the bundle's family
    answers: Answers
    rejected: list[Rejected]
    left_out_patients: int

    @property
    def simulated(self) -> bool:
        """Whether the model or any of the cohort is."""
        return is_simulated(self.bundle) or any(example.simulated for example in self.examples)

    def metrics(self) -> dict[str, Any]:
        score = family_of(self.bundle.card.architecture.kind).score
        return {
            **({"simulated": True} if self.simulated else {}),
            "method": self.method,
            "patients": len({example.patient for example in self.examples}),
            "eyes": len({(example.patient, example.eye) for example in self.examples}),
            "examples": len(self.examples),
            "refused": len(self.rejected),
            "training_patients_left_out": self.left_out_patients,
            **score(self.examples, self.answers),
        }

    def pairs(self) -> FieldPairs:
        return FieldPairs.of(self.examples, self.answers)


def evaluate(
    bundle: Bundle,
    examples: Sequence[Example],
    *,
    cross_validation: bool = False,
    device: str = "auto",
    report: Report = silently,
) -> Evaluation:
    """Leaves training patients out. A cohort of only such patients is scored on the held-out estimates."""
    seen = patients_known(examples, bundle.card.training_patients)
    unseen = [example for example in examples if example.patient not in seen]
    answer: Callable[[Example], Answers | None]
    if unseen and not cross_validation:
        method, chosen, answer = UNSEEN, unseen, _live_answers(bundle, device)
    else:
        held_out = HeldOut(bundle)
        method, answer = CROSS_VALIDATION, held_out.answer
        chosen = [example for example in examples if held_out.answer(example) is not None]
    scored, singles, rejected = [], [], []
    for done, example in enumerate(chosen, start=1):
        try:
            singles.append(_answer(bundle, answer, example))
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
    """Compares two models pair by pair, on the examples that both can be scored on honestly.

    A model of another kind of field cannot be scored on them at all, so the trivial baseline stands in.
    """
    card, kind = evaluation.bundle.card, evaluation.bundle.kind
    family = family_of(kind.name)
    if other.kind is kind and not kind.estimates_field:
        if (difference := family.paired_difference()) is None:
            return _side_by_side(evaluation, other, device, report)
        answers = _honest_answers(other, evaluation.examples, device, report)
        return {"other": other.card.name, **difference(evaluation.examples, evaluation.answers, answers)}
    # A family's examples also suit the family that it extends, as a policy's suit a model of photographs.
    same_inputs = isinstance(family, type(family_of(other.kind.name)))
    if not (isinstance(card, FieldCard) and isinstance(other.card, FieldCard) and same_inputs):
        raise RefusalError(
            phrase("{} does not estimate a field from the same inputs", other.card.name),
            "Compare with a model that does",
        )
    own, theirs, pairs = card.target, other.card.target, evaluation.pairs()
    if not pairs.examples:
        raise RefusalError(
            "No row has a field, so the models cannot be compared", "Give a cohort with fields"
        )
    if (own.pattern, own.scale) != (theirs.pattern, theirs.scale):
        if "baseline_db" not in pairs.answers:
            raise RefusalError(
                phrase("{} estimates another kind of field", other.card.name), "Compare like with like"
            )
        baseline = FieldPairs.of(pairs.examples, {"db": pairs.answers["baseline_db"]})
        return {"other": BASELINE_NAME, "instead_of": other.card.name, **paired_difference(pairs, baseline)}
    answers = _honest_answers(other, pairs.examples, device, report)
    pairs = pairs.where(np.array([example in answers for example in pairs.examples]))
    other_pairs = FieldPairs.of(pairs.examples, stacked(list(answers.values())))
    return {"other": other.card.name, **paired_difference(pairs, other_pairs)}


def _side_by_side(evaluation: Evaluation, other: Bundle, device: str, report: Report) -> dict[str, Any]:
    """Each model's figures on the same examples, for a kind that has no paired difference."""
    answers = _honest_answers(other, evaluation.examples, device, report)
    shared = np.array([example in answers for example in evaluation.examples])
    own = {key: values[shared] for key, values in evaluation.answers.items()}
    score = partial(family_of(other.card.architecture.kind).score, list(answers))
    figures = {"figures": score(own), "other_figures": score(stacked(list(answers.values())))}
    return {"other": other.card.name, "examples": len(answers), **figures}


def _honest_answers(
    bundle: Bundle, examples: Sequence[Example], device: str, report: Report
) -> dict[Example, Answers]:
    """The model's answers, held-out ones for its training patients. Examples that it refuses are left out."""
    seen, held_out = patients_known(examples, bundle.card.training_patients), HeldOut(bundle)
    live, answers = _live_answers(bundle, device), {}
    for done, example in enumerate(examples, start=1):
        with suppress(RefusalError):
            answers[example] = _answer(bundle, held_out.answer if example.patient in seen else live, example)
        report(Progress(f"Evaluating {bundle.card.name}", done, len(examples)))
    if not answers:
        raise _nothing_to_score(bundle, [])
    return answers


def _nothing_to_score(bundle: Bundle, rejected: list[Rejected]) -> RefusalError:
    if rejected:
        return RefusalError(
            phrase("No row could be scored. {}", rejected[0].message.rstrip(".")), "Then evaluate again"
        )
    return RefusalError(
        phrase(
            "The cohort holds no patient that {} can be scored on: it has learned from each patient, or has"
            " no held-out estimate for their photographs",
            bundle.card.name,
        ),
        "Give a cohort with other patients",
    )


def _answer(bundle: Bundle, answer: Callable[[Example], Answers | None], example: Example) -> Answers:
    family_of(bundle.card.architecture.kind).check_scorable(bundle, example)
    found = answer(example)
    if found is None:
        raise RefusalError(phrase("{} has learned from this patient", bundle.card.name), "Score it on others")
    return found


def _live_answers(bundle: Bundle, device: str) -> Callable[[Example], Answers]:
    return family_of(bundle.card.architecture.kind).live_answers(bundle, device)
