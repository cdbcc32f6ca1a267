"""The family of the task `forecast`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.family import Family
from vfdesk.modelling.training.field_pairs import check_target
from vfdesk.modelling.training.held_out import Answers
from vfdesk.modelling.training.progress import Report
from vfdesk.subjects.forecast.inference.model import ForecastModel, forecast_input
from vfdesk.subjects.forecast.training.cohort import FollowUpExample, read_follow_ups


class ForecastFamily(Family[FollowUpExample]):
    def read_cohort(
        self, path: Path, fields: Path | None, report: Report, limits: ReliabilityLimits
    ) -> Cohort:
        return read_follow_ups(path, limits)

    def live_answers(self, bundle: Bundle, device: str) -> Callable[[FollowUpExample], Answers]:
        """Every follow-up counts, also the few that lie beyond the horizon that users are given."""
        from vfdesk.subjects.forecast.training.scores import answers_of

        model = ForecastModel(bundle, device)

        def answer(example: FollowUpExample) -> Answers:
            near, far = (
                model.answer([forecast_input(*asked, bundle.card.input_ranges)])
                for asked in (example.from_all(), example.from_afar())
            )
            return {key: values[0] for key, values in answers_of([example], near, far).items()}

        return answer

    def check_scorable(self, bundle: Bundle, example: FollowUpExample) -> None:
        check_target(bundle, example)

    def score(self, examples: Sequence[FollowUpExample], answers: Answers) -> dict[str, Any]:
        from vfdesk.subjects.forecast.training.scores import score_forecasts

        return score_forecasts(examples, answers)
