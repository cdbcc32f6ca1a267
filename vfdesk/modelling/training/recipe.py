"""How a task is trained by default. Importing this loads no torch."""

from dataclasses import dataclass

from vfdesk.imaging.views import View

# An eye under this mean sensitivity counts as severe in training, calibration and evaluation.
SEVERE_MS_DB = 15.0
MIN_TRAINING_PATIENTS = 10

IMAGENET, RANDOM = "imagenet", "random"  # what a run can start from, besides a model


@dataclass(frozen=True, slots=True)
class Recipe:
    epochs: int = 12
    batch_size: int = 16
    peak_rate: float = 1e-3
    encoder_peak_rate: float = 3e-4
    weight_decay: float = 0.05
    severe_weight: float = 3.0
    backbone: str = "convnext-atto"
    seed: int = 0


@dataclass(frozen=True, slots=True)
class TaskSpec:
    """One thing that `vfdesk train` can be asked for."""

    summary: str
    recipe: Recipe = Recipe()
    views: tuple[View, ...] = ()  # of a photograph; a task that builds on a model takes that model's
