"""A decoded photograph."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Photograph:
    pixels: NDArray[np.uint8]  # height × width × RGB, upright and unmirrored; may be smaller than the file's
    full_width_px: int
    full_height_px: int
    camera: str = ""
    camera_date: dt.date | None = None  # by the camera's own clock: a suggestion for the user to confirm
