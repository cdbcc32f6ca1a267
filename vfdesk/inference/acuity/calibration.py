"""From a network's letters to an interval. `training.acuity.calibrate` fits what this applies."""

import numpy as np
from pydantic import BaseModel

from vfdesk.exams.acuity.measured import MOST_LETTERS
from vfdesk.perimetry.grids import Floats


class LetterInterval(BaseModel, frozen=True):
    """Errors are larger in poor vision, so the interval is a multiple of the usual error at that level."""

    knots_letters: list[float]
    usual_errors: list[float]
    low_multiple: float
    high_multiple: float

    def usual_error(self, letters: Floats) -> Floats:
        return np.interp(letters, self.knots_letters, self.usual_errors)

    def bounds(self, letters: Floats) -> tuple[Floats, Floats]:
        usual = self.usual_error(letters)
        low, high = letters + self.low_multiple * usual, letters + self.high_multiple * usual
        return np.clip(low, 0, letters), np.clip(high, letters, MOST_LETTERS)


class AcuityEntries(BaseModel, frozen=True):
    median_letters: float  # of the training set: the trivial baseline
    intervals: dict[str, LetterInterval]  # for each subset of the inputs that enough examples had
    refused_novelty: dict[str, float]  # by input

    def subset_for(self, given: set[str]) -> tuple[str, ...]:
        """The largest that is calibrated; empty if there is none."""
        subsets = (tuple(key.split("+")) for key in self.intervals)
        return max((subset for subset in subsets if given.issuperset(subset)), key=len, default=())
