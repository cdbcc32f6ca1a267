"""Divides one batch's work among the processes that torchrun started.

All draw the same batch, with the same random changes. A part that takes pictures runs on each process's
share of them, and everyone receives the whole output. The heads and the loss, which cost little, then see the
whole batch everywhere. So no task needs to know of processes, and no loss needs weighting again.

Batch norm always sees the whole batch: on GPUs through SyncBatchNorm, and on the CPU, where torch has none,
because a part that is learning its batch norm is not divided.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from timm.layers import convert_sync_batchnorm
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.task import TrainingStage
from vfdesk.modelling.training.torchrun import Team
from vfdesk.perimetry.grids import Indices

_UNSYNCHRONISED = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)


def distributed_loss(stage: TrainingStage, network: Network, team: Team) -> Callable[[Indices], Tensor]:
    """Gives the function from a batch's rows to its loss. All processes must call it with the same rows."""
    if team.size == 1:
        return partial(stage.loss, network)
    if next(network.parameters()).is_cuda:
        synchronise_batch_norm(network)
    return DistributedDataParallel(_DividedLoss(stage, network, team))


def synchronise_batch_norm(network: Network) -> None:
    """Swaps in SyncBatchNorm, keeping the parameters and their names."""
    # timm's norm layers hold an activation, which torch's converter drops, as timm's does if it is run twice.
    if any(isinstance(layer, _UNSYNCHRONISED) for layer in network.modules()):
        convert_sync_batchnorm(network)


class _DividedLoss(nn.Module):
    def __init__(self, stage: TrainingStage, network: Network, team: Team) -> None:
        super().__init__()
        self.learning = nn.ModuleList(network[name] for name in stage.parts or network)
        self._loss, self._team, self._parts = partial(stage.loss, network), team, list(network.values())

    def forward(self, rows: Indices) -> Tensor:
        # These follow from the epoch's seed and the batch, so a resumed run draws the same ones.
        seeds = np.random.default_rng([torch.initial_seed(), self._team.rank, *rows])
        divided = [part for part in self._parts if not _needs_whole_batch(part)]
        for part in divided:
            part.forward = partial(_in_shares, self._team, seeds, part.forward)
        try:
            return self._loss(rows)
        finally:
            for part in divided:
                del part.forward


def _needs_whole_batch(part: nn.Module) -> bool:
    return any(isinstance(layer, _UNSYNCHRONISED) and layer.training for layer in part.modules())


def _in_shares(
    team: Team, seeds: np.random.Generator, forward: Callable[..., Tensor], *inputs: Tensor
) -> Tensor:
    """Runs a part on this process's share of the pictures, and gives the output for all of them."""
    first, count = inputs[0], len(inputs[0])
    if len(inputs) > 1 or first.dim() != 4 or first.requires_grad or count < team.size:
        return forward(*inputs)
    share = team.share(count)
    # Each share needs its own dropout, and must not use up the random numbers that all processes draw alike.
    with torch.random.fork_rng([first.device] if first.is_cuda else []):
        torch.manual_seed(seeds.integers(2**32))
        own = forward(first[share])
    whole = own.new_zeros(count, *own.shape[1:])
    whole[share] = own
    return _AllReduce.apply(whole)


class _AllReduce(torch.autograd.Function):
    """Sums over the processes. Gradients are summed too, which DistributedDataParallel's mean then undoes.

    torch's own differentiable `all_reduce` is deprecated, and its successor is private.
    """

    @staticmethod
    def forward(_context: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(_context: Any, *gradients: Tensor) -> Tensor:
        return _AllReduce.apply(gradients[0])
