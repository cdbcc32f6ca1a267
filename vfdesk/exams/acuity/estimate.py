"""An acuity that a model estimated. It is no `Acuity`, so it cannot be filed as a measurement."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vfdesk.exams.acuity.measured import logmar_of_letters
from vfdesk.exams.estimate import INPUT_LABELS, ModelStamp
from vfdesk.exams.scan import Pixels

# The inputs, under the names of their columns.
MACULA, DISC, PHOTO = INPUTS = ("macula", "disc", "image")


def inputs_text(names: tuple[str, ...]) -> str:
    return " + ".join(INPUT_LABELS[name] for name in names)


@dataclass(frozen=True, slots=True)
class AcuityEstimate:
    letters: float
    low: float  # of the 90% interval
    high: float
    model: ModelStamp
    inputs_used: tuple[str, ...]
    inputs_unused: tuple[str, ...] = ()  # given, but not taken by this model
    notes: tuple[str, ...] = ()

    @property
    def logmar(self) -> float:
        """Of the nearest whole letter, so that the notations shown together agree."""
        return logmar_of_letters(round(self.letters))

    @property
    def summary(self) -> str:
        return f"{self.letters:.0f} letters (90% interval {self.low:.0f} to {self.high:.0f})"


@dataclass(frozen=True, slots=True, eq=False)
class AcuityHeatmap:
    """Grad-CAM on one input, with its sign: what each place adds to the estimate."""

    name: str
    pictures: Pixels  # frames × height × width × channels: the part that the model saw
    shares_letters: NDArray[np.float32]  # frames × rows × columns
    frame_numbers: tuple[int, ...]  # in the scan, from 1
    frame_count: int

    @property
    def pull_letters(self) -> NDArray[np.float32]:
        """Against the input's typical place, and scaled as if all of the input were like that place."""
        return (self.shares_letters - np.median(self.shares_letters)) * self.shares_letters.size

    @property
    def telling_frame(self) -> int:
        """The one that lowers the estimate most."""
        return int(self.pull_letters.min(axis=(1, 2)).argmin())
