"""Random changes to a batch that leave its acuities what they are."""

from collections.abc import Sequence

import torch
from torch import Tensor

from vfdesk.training.augment import chance, each, placements, recoloured, resampled, turned_over, uniform


def varied(planes: Tensor, frame_counts: Sequence[int], is_photograph: bool) -> Tensor:
    """A scan's frames change alike. Mirroring makes the network indifferent to the eye's side.

    The scale hardly changes, since a lesion's size is much of what there is to learn.
    """
    count, scan = len(frame_counts), torch.repeat_interleave(torch.tensor(frame_counts))
    shifts = uniform(2 * count, -1, 1).view(-1, 2) * torch.tensor([0.06, 0.06 if is_photograph else 0.15])
    placement = placements(uniform(count, 0.96, 1.04), uniform(count, -0.1, 0.1), shifts)
    moved = resampled(planes, placement[scan], planes.shape[-1], "bilinear")
    moved = turned_over(moved, chance(count, 0.5)[scan], 3)
    return recoloured(moved) if is_photograph else moved * each(uniform(count, 0.85, 1.15)[scan])
