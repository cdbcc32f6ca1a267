"""95% intervals that resample patients, since one patient's photographs are not independent."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vfdesk.modelling.training.cohort import Example
from vfdesk.perimetry.grids import Flags, Floats

_RESAMPLES = 2000
_MIN_PATIENTS = 3


class PatientBootstrap:
    """Each figure is an array: its first element is the cohort's own value, and the rest are resamples'."""

    def __init__(self, patients: Sequence[str]) -> None:
        names, self._patient = np.unique(patients, return_inverse=True)
        count = self.patients = len(names)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        self._draws = np.vstack([np.ones(count), draws])
        self._sizes = self._draws @ np.bincount(self._patient)

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        return cls([example.patient for example in examples])

    def means(self, values: ArrayLike) -> Floats:
        return self._draws @ np.bincount(self._patient, np.asarray(values, dtype=float)) / self._sizes

    def auc(self, scores: Floats, positive: Flags, among: Flags | None = None) -> Floats:
        """The area under the ROC curve; a tie counts half. NaN without both outcomes."""
        from scipy.sparse import csr_array

        levels, level = np.unique(scores, return_inverse=True)
        counted, shape = (1.0 if among is None else among * 1.0), (self.patients, len(levels))
        positives, negatives = (
            self._draws @ csr_array((flags * counted, (self._patient, level)), shape)
            for flags in (positive, ~positive)
        )
        wins = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
        with np.errstate(invalid="ignore"):
            return wins / (positives.sum(axis=1) * negatives.sum(axis=1))

    def entry(self, name: str, figures: Floats, digits: int = 3) -> dict[str, Any]:
        """The figure under `name` and its interval under `name_interval`. Each is None where undefined."""
        value = round(float(figures[0]), digits) if np.isfinite(figures[0]) else None
        resampled = figures[1:][np.isfinite(figures[1:])]
        if value is None or self.patients < _MIN_PATIENTS or len(resampled) < _RESAMPLES / 2:
            return {name: value, f"{name}_interval": None}
        return {name: value, f"{name}_interval": np.percentile(resampled, [2.5, 97.5]).round(digits).tolist()}

    def mean_entry(self, name: str, values: ArrayLike) -> dict[str, Any]:
        return self.entry(name, self.means(values))

    def entries(self, figures: Mapping[str, Floats]) -> dict[str, Any]:
        return {key: value for item in figures.items() for key, value in self.entry(*item).items()}

    def mean_entries(self, values: Mapping[str, ArrayLike]) -> dict[str, Any]:
        return self.entries({name: self.means(own) for name, own in values.items()})
