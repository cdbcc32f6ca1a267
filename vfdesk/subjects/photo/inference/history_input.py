"""Encodes a patient's history for the `history` network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vfdesk.exams.history import FINDINGS, ITEM_LABELS, MEASUREMENTS, History
from vfdesk.modelling.architecture import HISTORY_SLOTS
from vfdesk.modelling.backend import Array
from vfdesk.phrases import joined, phrase


def known_values(history: History) -> dict[str, float | str]:
    """Gives the known items: numbers for measurements, and text for the rest."""
    return {
        key: ("yes" if value else "no") if key in FINDINGS else value
        for key, value in history.known_items().items()
    }


@dataclass(frozen=True, slots=True)
class HistoryInput:
    """Makes one token for each item. An item that is unknown, or that the model never met, is all zeros."""

    items: Sequence[str]
    ranges: Mapping[str, tuple[float, float]]
    categories: Mapping[str, Sequence[str]]

    def usable(self, history: History) -> list[str]:
        values = known_values(history)
        return [key for key in values if self._takes(key) and self._has_met(key, values[key])]

    def objections(self, history: History) -> list[str]:
        """Says why values that the model would take cannot be used. Each is the start of a sentence."""
        values = known_values(history)
        return [
            self._objection(key, value)
            for key, value in values.items()
            if self._takes(key) and not self._has_met(key, value)
        ]

    def encode(self, history: History) -> Array:
        tokens = np.zeros((len(self.items), HISTORY_SLOTS), dtype=np.float32)
        values = known_values(history)
        for key in self.usable(history):
            token = tokens[self.items.index(key)]
            token[0] = 1
            if key in self.ranges:
                lowest, highest = self.ranges[key]
                token[1] = 4 * (float(values[key]) - lowest) / (highest - lowest) - 2
            else:
                token[2 + self.categories[key].index(values[key])] = 1
        return tokens

    def _takes(self, key: str) -> bool:
        return key in self.items and (key in self.ranges or key in self.categories)

    def _has_met(self, key: str, value: float | str) -> bool:
        if key in self.ranges:
            return self.ranges[key][0] <= float(value) <= self.ranges[key][1]
        return value in self.categories[key]

    def _objection(self, key: str, value: float | str) -> str:
        if key in self.ranges:
            (lowest, highest), unit = self.ranges[key], MEASUREMENTS[key].unit
            trained_on = phrase("{:g} to {:g} {}", lowest, highest, unit)
            return phrase("{} {:g} is outside the {} trained on", ITEM_LABELS[key], float(value), trained_on)
        return phrase(
            "{} “{}” is not among those trained on ({})",
            ITEM_LABELS[key],
            value,
            joined(", ", self.categories[key]),
        )
