"""The three families that work on fundus photographs: fields, the finder, and outlines."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.backend import open_backend
from vfdesk.modelling.bundle import Bundle, find_bundle
from vfdesk.modelling.training.cohort import Cohort, patients_known
from vfdesk.modelling.training.family import Family
from vfdesk.modelling.training.field_pairs import check_target, estimate_answer
from vfdesk.modelling.training.field_scores import score_fields
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.recipe import IMAGENET, Recipe, TaskSpec
from vfdesk.subjects.photo.card import FIELD, PhotoCard
from vfdesk.subjects.photo.inference.anatomy import Anatomy, DiscFinder, outline_maps
from vfdesk.subjects.photo.inference.estimator import PhotoEstimator
from vfdesk.subjects.photo.training import anatomy_scores
from vfdesk.subjects.photo.training.cohort import PhotoExample, read_photo_cohort
from vfdesk.subjects.photo.training.glaucoma import score_glaucoma

_RELEASED_START = "ensemble"


class _Photographs(Family[PhotoExample]):
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return read_photo_cohort(path, fields, limits)


class PhotoFamily(_Photographs):
    def default_start(
        self, spec: TaskSpec, recipe: Recipe, examples: Sequence[PhotoExample]
    ) -> tuple[str, ...]:
        """Starts from the released model, which needs no download, unless it has seen these very patients."""
        card = find_bundle(_RELEASED_START).card
        suits = all(card.architecture.view_like(view, recipe.backbone) for view in spec.views)
        if self.kind.builds_on or (suits and not patients_known(examples, card.training_patients)):
            return (_RELEASED_START,)
        return (IMAGENET,)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[PhotoExample], Answers]:
        estimator = PhotoEstimator(str(bundle.folder.resolve()), device)

        def answer(example: PhotoExample) -> Answers:
            photo = example.photograph()
            examined = estimator.examine(photo, example.eye, example.box(photo))
            # A model of the present is scored on later fields too, as the baseline of one that looks ahead.
            years_ahead = example.years_ahead if examined.horizon_years else 0.0
            return estimate_answer(
                examined.estimate(example.history, years_ahead), estimator.models[0].target
            )

        return answer

    def check_scorable(self, bundle: Bundle, example: PhotoExample) -> None:
        if example.field or example.has_glaucoma is None or self.kind.name != FIELD:
            check_target(bundle, example)
        elif bundle.card_as(PhotoCard).glaucoma is None:
            example.complete_field()

    def score(self, examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
        return score_fields(examples, answers) | score_glaucoma(examples, answers)


class FinderFamily(_Photographs):
    def live_answers(self, bundle: Bundle, device: str) -> Callable[[PhotoExample], Answers]:
        finder = DiscFinder(open_backend(bundle, device), bundle.card.architecture)
        return partial(anatomy_scores.sighting_answer, finder=finder)

    def score(self, examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
        return anatomy_scores.score_finder(examples, answers)


class OutlinesFamily(_Photographs):
    def live_answers(self, bundle: Bundle, device: str) -> Callable[[PhotoExample], Answers]:
        anatomy, backend, view = (
            Anatomy(device),
            open_backend(bundle, device),
            bundle.card.architecture.views[0],
        )

        def answer(example: PhotoExample) -> Answers:
            fundus = example.locate(anatomy)
            stated = view.trimmed(anatomy_scores.stated_masks(example, fundus, view))
            return anatomy_scores.overlap_answer(outline_maps(backend, fundus.prepared(view)), stated)

        return answer

    def score(self, examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
        return anatomy_scores.score_outlines(examples, answers)
