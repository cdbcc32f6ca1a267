"""Lays one photograph of an eye over another, by the vessels round the disc."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, optimize, signal

from vfdesk.errors import RefusalError
from vfdesk.imaging.cutout import Pixels
from vfdesk.imaging.disc_box import DiscBox

_SIDE_PX, _SPAN_BOXES = 128, 1.3
_ANGLES_DEG = np.arange(-12, 13, 3)
_SCALES = (0.85, 0.92, 1.0, 1.08, 1.17)
_LEAST_CORRELATION = 0.5


def aligned_photograph(moving: Pixels, its_box: DiscBox, fixed: Pixels, box: DiscBox) -> Pixels:
    """Shifts, turns and scales `moving` into the frame of `fixed`. Bending it could hide change."""
    target, source = _vessels(fixed, box, _SPAN_BOXES), _vessels(moving, its_box, 1.5 * _SPAN_BOXES)
    offsets = np.arange(_SIDE_PX) - (_SIDE_PX - 1) / 2
    places, middle = offsets + 1j * offsets[:, None], (len(source) - 1) / 2
    window = np.abs(places) < _SIDE_PX / 2
    target = target * window / np.linalg.norm(target[window])

    def sampled(turn: complex, shift: complex) -> NDArray[np.float64]:
        at = turn * (places + shift)
        values = ndimage.map_coordinates(source, [at.imag + middle, at.real + middle], order=1) * window
        return values / (np.linalg.norm(values) + 1e-9)

    def best_shift(turn: complex) -> tuple[float, list[float]]:
        scores = signal.correlate(sampled(turn, 0), target, mode="same", method="fft")
        down, across = np.unravel_index(scores.argmax(), scores.shape)
        return scores.max(), [100 * turn.real, 100 * turn.imag, across - _SIDE_PX // 2, down - _SIDE_PX // 2]

    def misfit(guess: NDArray[np.float64]) -> float:
        return -float(np.sum(target * sampled(complex(*guess[:2]) / 100, complex(*guess[2:]))))

    _, start = max(
        best_shift(scale * np.exp(1j * np.radians(deg))) for scale in _SCALES for deg in _ANGLES_DEG
    )
    found = optimize.minimize(misfit, start, method="Powell", options={"xtol": 0.02, "ftol": 1e-4})
    if -found.fun < _LEAST_CORRELATION:
        raise RefusalError(
            "The vessels of the two photographs do not match, so they cannot be aligned",
            "Check that both are sharp, and of the same eye",
        )
    turn, shift = complex(*found.x[:2]) / 100, complex(*found.x[2:])
    (centre, step), (its_centre, its_step) = _frame(fixed, box), _frame(moving, its_box)
    gain = turn * its_step / step
    origin = its_centre + gain * (shift * step - centre)
    matrix = (gain.real, -gain.imag, origin.real, gain.imag, gain.real, origin.imag)
    size = fixed.shape[1], fixed.shape[0]
    return np.asarray(
        Image.fromarray(moving).transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    )


def _frame(pixels: Pixels, box: DiscBox) -> tuple[complex, float]:
    """Gives the disc's centre, and the size of a pixel of the vessels' picture, in the photograph's px."""
    width_px = pixels.shape[1]
    return complex(box.centre_x, box.centre_y) * width_px, box.side * width_px * _SPAN_BOXES / _SIDE_PX


def _vessels(pixels: Pixels, box: DiscBox, span_boxes: float) -> NDArray[np.float64]:
    (centre, step), side_px = _frame(pixels, box), round(_SIDE_PX * span_boxes / _SPAN_BOXES)
    corner = centre - step * side_px / 2 * (1 + 1j)
    matrix = (step / 3, 0, corner.real, 0, step / 3, corner.imag)
    cut = Image.fromarray(pixels[..., 1]).transform(
        (3 * side_px,) * 2, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    green = np.asarray(cut.reduce(3), dtype=float)
    lines = ndimage.gaussian_filter(green, 0.8) - ndimage.gaussian_filter(green, 3)
    lines *= ndimage.binary_erosion(green > 8, iterations=6)  # the picture's own rim is no vessel
    return np.tanh(lines / (2 * lines.std() + 1e-9))
