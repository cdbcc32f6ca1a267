"""What each fold's model answered for the patients that it never saw, kept in the bundle.

A finished model has learned from every patient, so these are the only honest estimates for them.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from vfdesk.modelling.bundle import HELD_OUT_FILE, Bundle
from vfdesk.modelling.fingerprints import digest
from vfdesk.modelling.training.cohort import Example

Answers = dict[str, NDArray[np.float64]]  # one row for each example


def stacked(singles: Sequence[Answers]) -> Answers:
    """Keeps the keys that all have: held-out answers can hold more than live ones."""
    keys = [key for key in singles[0] if all(key in single for single in singles)]
    return {key: np.array([single[key] for single in singles], dtype=float) for key in keys}


def joined(parts: Sequence[Answers]) -> Answers:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _key(example: Example, salt: str, kind: str) -> int:
    return int(digest(salt, example.input_key(kind)), 16)


def save_held_out(folder: Path, examples: Sequence[Example], answers: Answers, salt: str, kind: str) -> None:
    keys = np.array([_key(example, salt, kind) for example in examples], dtype=np.uint64)
    # In the order of the hashes, so that a row's place says nothing of the cohort's order.
    order = keys.argsort()
    arrays = {name: values[order].astype(np.float16) for name, values in answers.items()}
    save_file({"keys": keys[order], **arrays}, folder / HELD_OUT_FILE)


class HeldOut:
    def __init__(self, bundle: Bundle) -> None:
        self._card = bundle.card
        self._arrays = bundle.arrays(HELD_OUT_FILE, "keys")
        self._rows = {int(key): row for row, key in enumerate(self._arrays.pop("keys"))}

    def answer(self, example: Example) -> Answers | None:
        row = self._rows.get(
            _key(example, self._card.training_patients[0].salt, self._card.architecture.kind)
        )
        return (
            None
            if row is None
            else {name: values[row].astype(float) for name, values in self._arrays.items()}
        )
