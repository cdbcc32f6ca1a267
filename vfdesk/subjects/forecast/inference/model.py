"""Runs the forecast models, warns where a forecast may be too hopeful, and picks a model for each field."""

from collections.abc import Mapping, Sequence

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import MS_QUANTILE_LEVELS, FieldEstimate
from vfdesk.exams.wording import number
from vfdesk.modelling.backend import open_backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.modelling.suitability import require_real_model
from vfdesk.perimetry.falls import FallFinder, shipped_fall_limits
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR, spans_enough
from vfdesk.phrases import joined, phrase
from vfdesk.subjects.forecast.card import FORECAST, CalibratedForecasts, ForecastCard
from vfdesk.subjects.forecast.inference.features import ForecastInput, encode
from vfdesk.subjects.forecast.results import Forecast, PastTest, age_at_last

_HELD_DOWN = "It is lowered by {:.1f} dB, to the level of the two tests that confirmed a fall."
_TOWARD_LOSS = np.interp(MS_QUANTILE_LEVELS, [0.5, 0.95], [1, 0])  # the interval's upper end stays

Ranges = Mapping[str, tuple[float, float]]

_DISCOUNTED_DB = 2.0  # more than mean sensitivity usually differs between two tests


def forecast_input(tests: Sequence[PastTest], years_ahead: float, ranges: Ranges) -> ForecastInput:
    """Fits a series to the model's ranges: drops its oldest tests, lengthens a horizon, omits an age."""
    age_years, (youngest, oldest) = age_at_last(tests), ranges.get("age", (1, 0))
    used = tests[-int(ranges["fields"][1]) :]
    years = np.array([test.when.axis_years for test in used])
    return ForecastInput(
        np.array([test.counted_db for test in used]),
        years - years[-1],
        max(years_ahead, ranges["years"][0]),
        age_years if age_years is not None and youngest <= age_years <= oldest else None,
    )


def _too_hopeful_warning(tests: Sequence[PastTest], years_ahead: float, forecast_ms_db: float) -> str:
    """Gives a warning if the eye's own tests point well below the forecast, and otherwise "".

    Most such falls are partly gone at the next test, so a model that errs least on average expects recovery.
    """
    years, ms_db = np.array([(test.when.axis_years, test.counted_db.mean()) for test in tests]).T
    if len(tests) > 2 and spans_enough(np.ptp(years)):
        slope, reached_db = np.polyfit(years - years[-1] - years_ahead, ms_db, 1)
        if slope < FAST_DB_PER_YEAR and forecast_ms_db - max(reached_db, 0) > _DISCOUNTED_DB:
            return phrase(
                "MAY BE TOO HOPEFUL: if MS goes on at {} dB a year, it reaches {:.1f} dB, not {:.1f}.",
                number(slope, 1),
                max(reached_db, 0),
                forecast_ms_db,
            )
    if forecast_ms_db - ms_db[-1] > _DISCOUNTED_DB:
        return phrase(
            "MAY BE TOO HOPEFUL: it expects MS to recover from the last test's {:.1f} dB to {:.1f}. "
            "Repeat that test.",
            ms_db[-1],
            forecast_ms_db,
        )
    return ""


def excess_over_confirmed_fall_db(tests: Sequence[PastTest], forecast_ms_db: float) -> float:
    """Gives how far a forecast lies above a confirmed fall. The model learned that most falls are noise."""
    if len(tests) < 4 or (excess_db := forecast_ms_db - np.mean([t.counted_db for t in tests[-2:]])) <= 0:
        return 0.0
    field, years = tests[-1].field, np.array([test.when.axis_years for test in tests])
    finder = FallFinder(
        field.grid, field.scale, years, np.array([t.field.db for t in tests]), shipped_fall_limits()
    )
    return float(excess_db) if finder.confirmed(len(tests) - 1) else 0.0


class ForecastModel:
    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        card = bundle.card
        if not isinstance(card, ForecastCard):
            raise RefusalError(
                phrase("The model {} does not forecast from measured fields", card.name),
                "Choose one of the task forecast from `vfdesk models`",
            )
        self.bundle, self.card, self.target = bundle, card, card.target
        self._calibration, self._backend = card.forecast_calibration, open_backend(bundle, device)

    @property
    def kind(self) -> str:
        return f"{self.target.scale.value} {self.target.pattern}"

    def check_horizon(self, years_ahead: float) -> None:
        if not 0 <= years_ahead <= self.card.horizon_years:
            raise RefusalError(
                phrase(
                    "{:g} years ahead is outside the range that {} has data for", years_ahead, self.card.name
                ),
                phrase("Give from 0 to {:g} years", self.card.horizon_years),
            )

    def answer(self, questions: Sequence[ForecastInput]) -> CalibratedForecasts:
        raw = self._backend.run("forecast", *encode(questions, self.target.grid))
        return self._calibration.apply(raw.astype(float), np.array([one.db[-1] for one in questions]))

    def forecast(self, asked: Sequence[tuple[Sequence[PastTest], float]]) -> list[Forecast]:
        """Forecasts a batch of series, each with its years ahead. All must be of this model's kind."""
        for _, years_ahead in asked:
            self.check_horizon(years_ahead)
        questions = [
            forecast_input(tests, years_ahead, self.card.input_ranges) for tests, years_ahead in asked
        ]
        answers = self.answer(questions)
        db, low_db, high_db, chances = (
            [self.target.grid.with_blind_spot(row) for row in counted]
            for counted in (answers.db, answers.low_db, answers.high_db, answers.loss_probability)
        )
        forecasts = []
        for row, ((tests, years_ahead), question) in enumerate(zip(asked, questions, strict=True)):
            uses_age, has_age = question.age_years is not None, age_at_last(tests) is not None
            used = tests[-len(question.years) :]
            lower_db = excess_over_confirmed_fall_db(tests, float(answers.db[row].mean()))
            warning = _too_hopeful_warning(used, years_ahead, float(answers.db[row].mean()) - lower_db)
            held = _HELD_DOWN.format(lower_db) if lower_db >= 0.05 else ""
            estimate = FieldEstimate(
                field=Field.from_values(self.target.grid, (db[row] - lower_db).clip(0), self.target.scale),
                low_db=(low_db[row] - lower_db).clip(0),
                high_db=high_db[row],
                ms_quantiles_db=(answers.ms_quantiles_db[row] - lower_db * _TOWARD_LOSS).clip(0),
                model=self.bundle.stamp,
                inputs_used=("fields", "years", *["age"] * uses_age),
                inputs_unused=("age",) * (has_age and not uses_age),
                years_ahead=years_ahead,
                notes=tuple(filter(None, (warning, held, *self._notes(tests, years_ahead, question)))),
            )
            forecasts.append(Forecast(estimate, chances[row], used, bool(warning), lower_db))
        return forecasts

    def _notes(self, tests: Sequence[PastTest], years_ahead: float, question: ForecastInput) -> list[str]:
        notes, age_years, ages = [], age_at_last(tests), self.card.input_ranges.get("age")
        if (measured := tests[-1].measured.grid) is not self.target.grid:
            notes.append(
                phrase("This {} series is forecast on its {} points.", measured.name, self.target.pattern)
            )
        if (used := len(question.years)) < len(tests):
            notes.append(phrase("The model takes only the latest {} of {} tests.", used, len(tests)))
        if doubtful := [f"{test.when} ({', '.join(test.flags)})" for test in tests[-used:] if test.flags]:
            notes.append(phrase("Used although unreliable: {}.", joined("; ", doubtful)))
        if years_ahead < question.years_ahead:
            notes.append(
                phrase(
                    "The model saw no test sooner than {:g} years, and forecasts that.", question.years_ahead
                )
            )
        if ages and age_years is not None and question.age_years is None:
            notes.append(
                phrase(
                    "An age of {:.1f} is outside the model's range of {:g} to {:g}, so the forecast uses "
                    "the fields alone.",
                    age_years,
                    ages[0],
                    ages[1],
                )
            )
        return notes


class Forecaster:
    """Holds the model that serves for each kind of field, or only the model that is named."""

    def __init__(self, model: str | None = None, device: str = "auto", serving: Serving = RELEASED) -> None:
        bundles = [serving.find(model)] if model else serving.models(FORECAST)
        self.models = [ForecastModel(bundle, device) for bundle in bundles]
        for bundle in bundles:
            require_real_model(bundle.card)
        if not self.models:
            raise RefusalError("No forecast model is installed", "Reinstall vfdesk")

    def model_for(self, field: Field) -> ForecastModel:
        for model in self.models:
            if (model.target.grid, model.target.scale) == (field.grid, field.scale):
                return model
        kinds = " and ".join(dict.fromkeys(model.kind for model in self.models))
        raise RefusalError(
            phrase("{} {} fields cannot be forecast, only {}", field.scale.value, field.grid.name, kinds),
            "Train a forecast model on this kind of field",
        )
