"""What long work reports while it runs."""

from collections.abc import Callable
from dataclasses import dataclass

READING = "Reading the cohort"


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str  # such as READING, "Fold 2" or "Final model"
    done: int
    total: int
    training_loss: float | None = None
    held_out_error: float | None = None  # for display only: nothing is chosen by it


Report = Callable[[Progress], None]


def silently(_: Progress) -> None:
    return
