"""One batch's work, divided among processes so that they learn what one process would.

All draw the same batch, with the same random changes. A part that takes pictures runs on each process's
share of them, and everyone receives the whole output. The heads and the loss, which cost little, then see the
whole batch everywhere. So no task needs to know of processes, and no loss needs weighting again.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel
from torch.overrides import TorchFunctionMode

from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.task import TrainingStage
from vfdesk.modelling.training.torchrun import Team
from vfdesk.perimetry.grids import Indices


def shared_loss(stage: TrainingStage, network: Network, team: Team) -> Callable[[Indices], Tensor]:
    if team.size == 1:
        return partial(stage.loss, network)
    return DistributedDataParallel(_Objective(stage, network, team))


class _Objective(nn.Module):
    def __init__(self, stage: TrainingStage, network: Network, team: Team) -> None:
        super().__init__()
        self.learning = nn.ModuleList(network[name] for name in stage.parts or network)
        self._loss, self._team, self._parts = partial(stage.loss, network), team, list(network.values())

    def forward(self, rows: Indices) -> Tensor:
        for part in self._parts:
            part.forward = partial(_in_shares, self._team, part.forward)
        try:
            return self._loss(rows)
        finally:
            for part in self._parts:
                del part.forward


def _in_shares(team: Team, forward: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    first, count = inputs[0], len(inputs[0])
    if len(inputs) > 1 or first.dim() != 4 or first.requires_grad or count < team.size:
        return forward(*inputs)
    share = team.share(count)
    with _AsWholeBatch(share, count):
        own = forward(first[share])
    whole = own.new_zeros(count, *own.shape[1:])
    whole[share] = own
    return _Summed.apply(whole)


class _Summed(torch.autograd.Function):
    """Over the processes. Gradients are summed too, which DistributedDataParallel's mean then undoes."""

    @staticmethod
    def forward(_context: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(_context: Any, *gradients: Tensor) -> Tensor:
        return _Summed.apply(gradients[0])


class _AsWholeBatch(TorchFunctionMode):
    """The operations that would differ on a share: batch norm, dropout, and timm's stochastic depth.

    torch's own SyncBatchNorm needs a GPU, and would drop the activation that timm puts in its norm layers.
    """

    def __init__(self, share: slice, count: int) -> None:
        super().__init__()
        self._share, self._count = share, count

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is functional.batch_norm and kwargs["training"]:
            return _batch_norm(*args, **kwargs)
        if func is functional.dropout:
            return args[0] * func(self._ones(args[0]), **kwargs)[self._share]
        if func is Tensor.bernoulli_:
            return args[0].copy_(func(self._ones(args[0]), *args[1:], **kwargs)[self._share])
        return func(*args, **kwargs)

    def _ones(self, own: Tensor) -> Tensor:
        return own.new_ones(self._count, *own.shape[1:])


def _batch_norm(values: Tensor, running_mean: Tensor, running_variance: Tensor, **layer: Any) -> Tensor:
    axes, by_channel = [0, *range(2, values.dim())], (-1, *[1] * (values.dim() - 2))
    own_mean = values.mean(axes)
    centred = values - own_mean.view(by_channel)
    # In double precision, as the variance is a small difference of large sums.
    moments = [torch.ones_like(own_mean), own_mean, centred.square().mean(axes) + own_mean.double() ** 2]
    counts, sums, squares = _Summed.apply(torch.stack(moments).double() * (values.numel() // len(own_mean)))
    mean = sums / counts
    variance = squares / counts - mean**2
    with torch.no_grad():
        running_mean.lerp_(mean.to(values), layer["momentum"])
        running_variance.lerp_((variance * counts / (counts - 1)).to(values), layer["momentum"])
    scale = layer["weight"] * (variance + layer["eps"]).rsqrt()
    shift = layer["bias"] + (own_mean - mean) * scale
    return torch.addcmul(shift.to(values).view(by_channel), centred, scale.to(values).view(by_channel))
