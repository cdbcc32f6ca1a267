"""A short code of a photograph's vessels, which survives compression, resizing and a change of format."""

import numpy as np
from PIL import Image

from vfdesk.imaging.cutout import Pixels

CODE_BYTES = 64
MOST_DIFFERENT_BITS = 80  # of 512. Unrelated pictures differ in about half.

_MIDDLE = 0.6  # of the shorter side: the edge of the lit circle is the same in all of a camera's pictures
_SIDE_PX = 64
_LEAST_CONTRAST = 0.1  # in grey levels; below it the bits would follow the rounding
_WAVES = np.cos(np.pi * np.outer(np.arange(_SIDE_PX), np.arange(_SIDE_PX) + 0.5) / _SIDE_PX)
_FREQUENCY = np.hypot(*np.indices((_SIDE_PX, _SIDE_PX))).ravel()
# The slowest waves draw the disc and the lighting, which many eyes share.
_KEPT = np.argsort(_FREQUENCY, kind="stable")[32 : 32 + 8 * CODE_BYTES]


def likeness_code(pixels: Pixels) -> bytes:
    """Gives the signs of a cosine transform of the picture's middle, or b"" if it has no detail."""
    height, width = pixels.shape[:2]
    half = _MIDDLE * min(height, width) / 2
    box = (width / 2 - half, height / 2 - half, width / 2 + half, height / 2 + half)
    grey = Image.fromarray(pixels).convert("L").convert("F")
    middle = np.asarray(grey.resize((_SIDE_PX, _SIDE_PX), Image.Resampling.BILINEAR, box))
    amplitudes = (_WAVES @ middle @ _WAVES.T).ravel()[_KEPT] * 2 / _SIDE_PX
    return np.packbits(amplitudes > 0).tobytes() if np.median(abs(amplitudes)) >= _LEAST_CONTRAST else b""


class LikenessIndex:
    """Searches among codes. A place is a code's position, in the order in which they were added."""

    def __init__(self, codes: list[bytes], room: int = 0) -> None:
        """`room` is how many more may be added."""
        self._count = len(codes)
        joined = b"".join(codes) + bytes(room * CODE_BYTES)
        self._words = np.frombuffer(joined, np.uint64).reshape(-1, CODE_BYTES // 8).T.copy()

    def add(self, code: bytes) -> None:
        self._words[:, self._count] = np.frombuffer(code, np.uint64)
        self._count += 1

    def different_bits(self, code: bytes) -> np.ndarray:
        differences = self._words[:, : self._count] ^ np.frombuffer(code, np.uint64)[:, None]
        return np.bitwise_count(differences).sum(axis=0, dtype=np.uint16)

    def places_like(self, code: bytes) -> list[int]:
        return np.flatnonzero(self.different_bits(code) <= MOST_DIFFERENT_BITS).tolist()
