"""A decoded photograph, and the ways to put one right."""

import datetime as dt
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

PHOTO_SIDE_PX = 960  # the least that a photograph may be reduced to for the models


class Mend(StrEnum):
    """A repair to a photograph. Each value is the word that `--mend` takes."""

    TURN = "turn"
    LEFT_HALF = "left-half"
    RIGHT_HALF = "right-half"


class OtherEyeError(RefusalError):
    """The picture shows the other eye. Such a mix-up puts the visit's other inputs in doubt too."""


class MendableError(RefusalError):
    """Refuses a photograph that one of `mends` would put right."""

    def __init__(self, cause: str, *mends: Mend) -> None:
        options = " or ".join(f"--mend {each}" for each in mends)
        super().__init__(
            cause,
            phrase("Give {} (in a table, the column mend), or use the buttons in the Fields tab", options),
        )
        self.mends = mends


@dataclass(frozen=True, slots=True, eq=False)
class Photograph:
    pixels: NDArray[np.uint8]  # height × width × RGB, upright and unmirrored; may be smaller than the file's
    full_width_px: int
    full_height_px: int
    camera: str = ""
    camera_date: dt.date | None = None  # by the camera's own clock: a suggestion for the user to confirm

    def mended(self, mend: Mend) -> "Photograph":
        if mend is Mend.TURN:
            return replace(self, pixels=np.ascontiguousarray(self.pixels[::-1, ::-1]))
        half_px = self.pixels.shape[1] // 2
        half = self.pixels[:, :half_px] if mend is Mend.LEFT_HALF else self.pixels[:, -half_px:]
        return replace(self, pixels=np.ascontiguousarray(half), full_width_px=self.full_width_px // 2)
