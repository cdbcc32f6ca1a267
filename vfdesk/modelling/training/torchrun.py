"""The processes that torchrun starts for one training run. The first leads: it alone has the run's folder."""

import atexit
import datetime as dt
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import distributed

from vfdesk.errors import RefusalError
from vfdesk.modelling.backend import resolve_device

Value = TypeVar("Value")

# The others wait while the leader scores a fold. If one dies, torchrun ends the rest at once.
_PATIENCE = dt.timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, count: int) -> slice:
        """Gives this process's slice of that many examples."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def from_leader(self, work: Callable[[], Value]) -> Value:
        """Only the leader does the work. Everyone gets its result, or its refusal."""
        if self.size == 1:
            return work()
        message: list[Any] = [None]
        if self.leads:
            try:
                message[0] = work()
            except RefusalError as refusal:
                message[0] = refusal
        distributed.broadcast_object_list(message)
        if isinstance(message[0], RefusalError):
            raise message[0]
        return message[0]

    def gathered(self, own: Value) -> list[Value]:
        """Gives every process's value, in the order of their ranks."""
        values = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, own)
        return values


ALONE = Team()


def join_team(device: str) -> Team:
    """Joins the processes that torchrun started. Each takes the GPU of its place on its computer."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "LOCAL_RANK" not in os.environ:
        return ALONE
    if not distributed.is_initialized():
        on_gpus, place = resolve_device(device) == "cuda", int(os.environ["LOCAL_RANK"])
        if on_gpus:
            if place >= torch.cuda.device_count():
                raise RefusalError("There are more processes than GPUs", "Lower torchrun's --nproc-per-node")
            torch.cuda.set_device(place)
        distributed.init_process_group("nccl" if on_gpus else "gloo", timeout=_PATIENCE)
        atexit.register(distributed.destroy_process_group)
    return Team(distributed.get_rank(), distributed.get_world_size())
