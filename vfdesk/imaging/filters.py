"""Blurring by matrix products, which is quick on small pictures and spares the import of SciPy."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Planes = NDArray[np.float32]


@lru_cache(maxsize=32)
def _gaussian_matrix(length: int, sigma_px: float) -> Planes:
    offsets = np.arange(length)[:, None] - np.arange(length)
    weights = np.exp(-0.5 * (offsets / sigma_px) ** 2)
    # Denormal numbers would slow the product a hundredfold.
    weights[weights < 1e-5] = 0
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def blurred(planes: Planes, sigma_px: float) -> Planes:
    """Applies a Gaussian blur over the last two axes."""
    height, width = planes.shape[-2:]
    return _gaussian_matrix(height, sigma_px) @ planes @ _gaussian_matrix(width, sigma_px).T


def blurred_within(planes: Planes, mask: Planes, sigma_px: float) -> Planes:
    """Blurs only within the mask, so that the black surround does not leak in."""
    return blurred(planes * mask, sigma_px) / (blurred(mask, sigma_px) + np.float32(1e-4))


def eroded(mask: NDArray[np.bool_], sigma_px: float = 1.2) -> Planes:
    """Gives the mask as 0 and 1, less a rim of about two sigmas."""
    return (blurred(mask.astype(np.float32), sigma_px) > 0.97).astype(np.float32)
