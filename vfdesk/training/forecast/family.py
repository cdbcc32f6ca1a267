"""The family of the task `forecast`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vfdesk.inference.bundle import Bundle
from vfdesk.inference.forecast.model import ForecastModel, pose
from vfdesk.training.cohort import Cohort
from vfdesk.training.family import Family, Setup
from vfdesk.training.field_pairs import check_target
from vfdesk.training.forecast.cohort import FollowUp, read_follow_ups
from vfdesk.training.held_out import Answers

if TYPE_CHECKING:
    from vfdesk.training.tasks.base import Task


class Forecasting(Family[FollowUp]):
    def read_cohort(self, path: Path, fields: Path | None) -> Cohort:
        return read_follow_ups(path)

    def task(self, setup: Setup) -> "Task[FollowUp]":
        from vfdesk.training.forecast.task import ForecastTask

        return ForecastTask(setup)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[FollowUp], Answers]:
        """Every follow-up counts, also the few that lie beyond the horizon that users are given."""
        from vfdesk.training.forecast.scores import answers_of

        model = ForecastModel(bundle, device)

        def answer(example: FollowUp) -> Answers:
            near, far = (
                model.answer([pose(*asked, bundle.card.input_ranges)])
                for asked in (example.from_all(), example.from_afar())
            )
            return {key: values[0] for key, values in answers_of([example], near, far).items()}

        return answer

    def check_scorable(self, bundle: Bundle, example: FollowUp) -> None:
        check_target(bundle, example)

    def score(self, examples: Sequence[FollowUp], answers: Answers) -> dict[str, Any]:
        from vfdesk.training.forecast.scores import score_forecasts

        return score_forecasts(examples, answers)
