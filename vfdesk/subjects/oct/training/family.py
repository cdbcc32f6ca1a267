"""The families of the three tasks that take OCT."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.architecture import BACKBONES
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort, Example
from vfdesk.modelling.training.family import Family
from vfdesk.modelling.training.field_pairs import FieldPairs, check_target, estimate_answer
from vfdesk.modelling.training.field_scores import score_fields, scores_by_group
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM, Recipe, TaskSpec
from vfdesk.subjects.oct.card import PolicyCard
from vfdesk.subjects.oct.inference.estimator import Estimator
from vfdesk.subjects.oct.inference.ring_model import RingModel
from vfdesk.subjects.oct.inference.rnfl_model import RnflModel
from vfdesk.subjects.oct.inference.sub_model_fields import Opinions
from vfdesk.subjects.oct.training import cohort as cohorts
from vfdesk.subjects.oct.training.answers import photo_copies, policy_trials, ring_trials
from vfdesk.subjects.oct.training.cohort import PolicyExample, RingExample, RnflExample
from vfdesk.subjects.oct.training.scores import (
    FUSED,
    score_humphrey_md,
    score_peaks,
    score_trials,
    trial_figures,
)
from vfdesk.subjects.oct.training.spoiled_sources import POLICY_TRIALS, RING_TRIALS
from vfdesk.subjects.photo.training.cohort import PhotoExample
from vfdesk.subjects.photo.training.family import PhotoFamily

_RNFL_AGES = {"same visit": 0.25, "under 2 years": 2.0, "2 years or more": np.inf}


class RnflFamily(Family[RnflExample]):
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return cohorts.read_rnfl_cohort(path, fields, limits)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[RnflExample], Answers]:
        model = RnflModel(bundle, device)
        return lambda example: estimate_answer(model.estimate(example.dated, example.history), model.target)

    def check_scorable(self, bundle: Bundle, example: RnflExample) -> None:
        if example.field or example.humphrey_md_db is None:
            check_target(bundle, example)

    def score(self, examples: Sequence[RnflExample], answers: Answers) -> dict[str, Any]:
        return _score_by_rnfl_age(examples, answers) | score_humphrey_md(examples, answers)


class PolicyFamily(PhotoFamily):
    """Its examples are photographs too, so a policy can be compared with a model of the photograph alone."""

    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return cohorts.read_policy_cohort(path, fields, limits)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[PhotoExample], Answers]:
        estimator = Estimator(str(bundle.folder.resolve()), device)

        def answer(example: PhotoExample) -> Answers:
            policy, photo = estimator.oct.policy, example.photograph()
            assert policy is not None and isinstance(example, PolicyExample)
            examined = estimator.examine(photo, example.eye, example.box(photo))
            estimate, fundus = estimator.fuse(examined, example.dated, example.history).soft, examined.fundus
            if any(view.outlined for view in policy.photo.views):
                fundus = replace(fundus, outlines=examined.outlines)
            copies = photo_copies(policy.photo.forward, fundus, example.image_checksum)
            age_years = policy.rnfl.usable_age(example.history)
            opinions = policy_trials(policy.rnfl.backend, copies, example, age_years)
            return estimate_answer(estimate, policy.target) | _trial_answer(bundle, example, opinions)

        return answer

    def score(self, examples: Sequence[Any], answers: Answers) -> dict[str, Any]:
        return _score_by_rnfl_age(examples, answers) | score_trials(examples, answers, POLICY_TRIALS)


class RingFamily(Family[RingExample]):
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return cohorts.read_ring_cohort(path, fields, limits)

    def default_start(
        self, spec: TaskSpec, recipe: Recipe, examples: Sequence[RingExample]
    ) -> tuple[str, ...]:
        """Avoids the released model: whatever starts from simulated weights is simulated evidence."""
        return (IMAGENET if recipe.backbone in BACKBONES else RANDOM,)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[RingExample], Answers]:
        model = RingModel(bundle, device)

        def answer(example: RingExample) -> Answers:
            scan = example.scan()
            fused = estimate_answer(model.fuse(scan, example.eye, example.history).soft, model.target)
            opinions, others = ring_trials(model.forward, model.planes(scan, example.eye), example)
            return fused | _trial_answer(bundle, example, opinions) | {"peaks_deg": others["peaks_deg"]}

        return answer

    def check_scorable(self, bundle: Bundle, example: RingExample) -> None:
        check_target(bundle, example)

    def score(self, examples: Sequence[RingExample], answers: Answers) -> dict[str, Any]:
        peaks = score_peaks(answers["peaks_deg"], examples[0].complete_field().grid)
        return score_fields(examples, answers) | score_trials(examples, answers, RING_TRIALS) | peaks


def _trial_answer(bundle: Bundle, example: Example, opinions: Opinions) -> Answers:
    card, field = bundle.card_as(PolicyCard), example.complete_field()
    deepenings = {name: each.deepening for name, each in (card.sources | {FUSED: card.calibration}).items()}
    return {"trials": trial_figures(opinions, field.counted_db, deepenings)}


def _score_by_rnfl_age(examples: Sequence[RnflExample | PolicyExample], answers: Answers) -> dict[str, Any]:
    scores, pairs = score_fields(examples, answers), FieldPairs.of(examples, answers)
    if not pairs.examples:
        return scores
    places = np.digitize([each.dated.years_old for each in examples if each.field], list(_RNFL_AGES.values()))
    members = {name: places == place for place, name in enumerate(_RNFL_AGES)}
    scores["groups"]["age of the scan"] = scores_by_group(pairs, members)
    return scores
