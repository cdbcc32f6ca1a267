"""Random changes to a batch of pictures that leave the eye what it is."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def uniform(count: int, lowest: float, highest: float) -> Tensor:
    return lowest + torch.rand(count) * (highest - lowest)


def chance(count: int, probability: float) -> Tensor:
    return torch.rand(count) < probability


def numpy_generator() -> np.random.Generator:
    """A generator that is seeded from torch, so that a resumed run draws what an unbroken one would."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def per_picture(values: Tensor) -> Tensor:
    """One value for each picture, shaped to multiply a batch."""
    return values.view(-1, 1, 1, 1)


def placements(span: Tensor, turn_rad: Tensor, centre: Tensor) -> Tensor:
    """Affine maps from a new picture's coordinates to the source's, both from −1 to 1."""
    cos, sin = span * turn_rad.cos(), span * turn_rad.sin()
    return torch.stack([cos, -sin, centre[:, 0], sin, cos, centre[:, 1]], dim=1).view(-1, 2, 3)


def small_placements(count: int, span: float) -> Tensor:
    shifts = uniform(2 * count, -0.06, 0.06).view(-1, 2)
    return placements(span * uniform(count, -0.1, 0.1).exp(), uniform(count, -0.17, 0.17), shifts)


def resampled(pictures: Tensor, placement: Tensor, side_px: int, mode: str = "bicubic") -> Tensor:
    places = functional.affine_grid(placement, [len(pictures), 1, side_px, side_px], align_corners=False)
    return functional.grid_sample(pictures, places, mode, align_corners=False)


def recoloured(planes: Tensor) -> Tensor:
    """Gives normalised planes another contrast and balance, and a little of each channel in the others."""
    count = len(planes)
    mixing = torch.diag_embed((0.1 * torch.randn(count, 3)).exp()) + 0.05 * torch.randn(count, 3, 3)
    mixed = torch.einsum("nij,njyx->niyx", mixing, planes) * per_picture(uniform(count, -0.25, 0.25).exp())
    return mixed + 0.1 * torch.randn(count, 3, 1, 1)


def turned_over(values: Tensor, chosen: Tensor, axis: int) -> Tensor:
    return torch.where(per_picture(chosen), values.flip(axis), values)
