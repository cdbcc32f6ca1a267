"""Estimates a field from RNFL quadrants and age."""

from dataclasses import replace

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.scan import RNFL_INPUTS, DatedRnfl, Rnfl
from vfdesk.modelling.backend import Array, Backend, open_backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.suitability import device_notes
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.subjects.photo.inference.field_model import CalibratedModel

RNFL_YEARS = "rnfl_years"
UM_PER_UNIT = 25.0
_FRESH_YEARS = 0.5


def thicknesses_um(rnfl: Rnfl) -> Floats:
    """Gives the thicknesses in the order of `RNFL_INPUTS`."""
    return np.array(list(rnfl.values_um.values()), dtype=float)


def rnfl_numbers(values_um: Floats, age_years: float | None) -> Array:
    age = (0.0, 0.0) if age_years is None else ((age_years - 45) / 30, 0.5)
    return np.array([*(values_um - 80) / UM_PER_UNIT, *age], dtype=np.float32)


def rnfl_field_db(backend: Backend, numbers: Array) -> Floats:
    return backend.run("rnfl", numbers).astype(float).mean(axis=1)


class RnflModel(CalibratedModel):
    def __init__(self, bundle: Bundle, device: str) -> None:
        super().__init__(bundle)
        self.backend = open_backend(bundle, device)

    def check(self, dated: DatedRnfl) -> None:
        dated.rnfl.check_consistent()
        for name, value_um in dated.rnfl.values_um.items():
            lowest, highest = self.card.input_ranges[f"rnfl_{name}"]
            if not lowest <= value_um <= highest:
                raise RefusalError(
                    phrase(
                        "The {} RNFL of {:.0f} µm is outside the {:g} to {:g} µm trained on",
                        name,
                        value_um,
                        lowest,
                        highest,
                    ),
                    "Check the value, or use a photograph",
                )
        if dated.years_old > (oldest_years := self.card.input_ranges[RNFL_YEARS][1]):
            raise RefusalError(
                phrase(
                    "The RNFL values are {:.1f} years old, past the model's {:g}",
                    dated.years_old,
                    oldest_years,
                ),
                "Scan the eye again",
            )

    def usable_age(self, history: History) -> float | None:
        lowest, highest = self.card.input_ranges.get("age", (np.inf, -np.inf))
        return age if (age := history.age_years) is not None and lowest <= age <= highest else None

    def numbers(self, dated: DatedRnfl, history: History) -> Array:
        return rnfl_numbers(thicknesses_um(dated.rnfl), self.usable_age(history))[None]

    def estimate(self, dated: DatedRnfl, history: History) -> FieldEstimate:
        self.check(dated)
        raw_db = rnfl_field_db(self.backend, self.numbers(dated, history))
        used = [*RNFL_INPUTS, *([] if self.usable_age(history) is None else ["age"])]
        estimate = self.calibrated(raw_db, np.ones(1), used, history)
        return replace(estimate, notes=(*self.notes(dated, history), *estimate.notes))

    def notes(self, dated: DatedRnfl, history: History) -> list[str]:
        notes = device_notes(self.card, dated.rnfl.device)
        if dated.years_old >= _FRESH_YEARS:
            notes.append(
                phrase("The RNFL values are {:.1f} years old, and miss any later loss.", dated.years_old)
            )
        if "age" in self.card.inputs and history.age_years is not None and self.usable_age(history) is None:
            notes.append(
                phrase("Age {:g} is outside the range trained on, so it was not used.", history.age_years)
            )
        return notes
