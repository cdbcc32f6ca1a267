"""The one training loop, which can be stopped at any moment and resumed at its last epoch."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.distributed_batches import distributed_loss
from vfdesk.modelling.training.recipe import Recipe
from vfdesk.modelling.training.task import Task
from vfdesk.modelling.training.torchrun import ALONE, Team
from vfdesk.perimetry.grids import Floats, Indices

_WARM_UP_SHARE = 0.2
_MAX_GRADIENT_NORM = 5.0


def fit(
    task: Task[Any], network: Network, rows: Indices, seed: int, checkpoint: Path, team: Team = ALONE
) -> Iterator[tuple[int, float]]:
    """Yields each epoch's number, counted through the stages, and its mean loss, once it is safe on disk."""
    epochs = task.recipe.epochs
    stored = team.from_leader(lambda: load_file(checkpoint) if checkpoint.exists() else {})
    done = _restore_weights(stored, network)
    for place, stage in enumerate(task.stages()):
        first = place * epochs
        if done >= first + epochs:
            continue
        parts = list(network) if stage.parts is None else stage.parts
        optimiser = _optimiser(network, parts, task.recipe)
        peaks = [group["lr"] for group in optimiser.param_groups]
        if done > first:
            _restore_optimiser(stored, optimiser)
        loss_of = distributed_loss(stage, network, team)
        for epoch in range(max(done - first, 0), epochs):
            # Seeded by epoch, so a resumed run ends where an unbroken one would.
            torch.manual_seed(seed * 10_000 + first + epoch)
            for name, part in network.items():
                part.train(name in parts)
            losses, chosen = [], task.epoch_rows(rows, epoch)
            batches = max(1, len(chosen) // task.recipe.batch_size)
            for step, batch in enumerate(
                np.array_split(chosen[torch.randperm(len(chosen)).numpy()], batches)
            ):
                share = _one_cycle((epoch * batches + step + 0.5) / (epochs * batches))
                losses.append(_step(optimiser, [peak * share for peak in peaks], loss_of(batch)))
            _check_losses(np.array(team.gathered(losses)))
            if team.leads:
                _save(checkpoint, network, optimiser, first + epoch + 1)
            yield first + epoch + 1, float(np.mean(losses))


def _check_losses(losses: Floats) -> None:
    """Checks losses, processes × steps. Each process works out the whole batch's, so they must agree."""
    if not np.isfinite(losses).all():
        raise RefusalError(
            "Training diverged: the loss is no longer a number", "Try another seed or backbone"
        )
    if not np.allclose(losses, losses[0], rtol=1e-3, atol=0):
        raise RefusalError(
            "The processes disagree on the loss",
            "Use computers of one kind with the same versions of vfdesk and torch, or train in one process",
        )


def _step(optimiser: torch.optim.AdamW, rates: Sequence[float], loss: Tensor) -> float:
    for group, rate in zip(optimiser.param_groups, rates, strict=True):
        group["lr"] = rate
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(_parameters(optimiser), _MAX_GRADIENT_NORM)
    optimiser.step()
    return loss.item()


def _parameters(optimiser: torch.optim.AdamW) -> list[Tensor]:
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]


def _one_cycle(progress: float) -> float:
    """Gives the learning rate as a share of its peak, for a progress from 0 to 1."""
    if progress < _WARM_UP_SHARE:
        return 0.04 + 0.96 * math.sin(progress / _WARM_UP_SHARE * math.pi / 2) ** 2
    return math.cos((progress - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE) * math.pi / 2) ** 2


def _optimiser(network: Network, parts: Sequence[str], recipe: Recipe) -> torch.optim.AdamW:
    by_rate = defaultdict(list)
    for name, parameter in network.named_parameters():
        if parameter.requires_grad and name.partition(".")[0] in parts:
            by_rate[recipe.encoder_peak_rate if name.startswith("encoder-") else recipe.peak_rate].append(
                parameter
            )
    groups = [{"params": parameters, "lr": rate} for rate, parameters in by_rate.items()]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _save(path: Path, network: Network, optimiser: torch.optim.AdamW, epochs_done: int) -> None:
    learning = {name for name, part in network.items() if any(p.requires_grad for p in part.parameters())}
    tensors = {f"network/{k}": v for k, v in network.state_dict().items() if k.partition(".")[0] in learning}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in state.items()}
    tensors["epochs_done"] = torch.tensor(epochs_done)
    write_whole(path, [save({name: value.contiguous() for name, value in tensors.items()})])


def _restore_weights(tensors: dict[str, Tensor], network: Network) -> int:
    """Loads a checkpoint's weights, and gives the number of epochs that are done."""
    weights = {name.removeprefix("network/"): v for name, v in tensors.items() if name.startswith("network/")}
    network.load_state_dict(weights, strict=False)
    return int(tensors.get("epochs_done", 0))


def _restore_optimiser(tensors: dict[str, Tensor], optimiser: torch.optim.AdamW) -> None:
    parameters = _parameters(optimiser)
    state: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for name, value in tensors.items():
        if name.startswith("optimiser/"):
            _, index, key = name.split("/")
            # The fused optimiser reads raw memory, so a moment must be laid out as its parameter is.
            laid_out = torch.empty_like(parameters[int(index)]).copy_(value) if value.dim() else value
            state[int(index)][key] = laid_out
    optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})
