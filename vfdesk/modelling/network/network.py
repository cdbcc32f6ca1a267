"""A network is a set of named parts. Each is stored, shared between bundles and run on its own."""

from pkgutil import resolve_name

import torch
from torch import Tensor, nn

from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.model_kind import kind_named


class Part:
    """A module with one output, and the shape of each of its inputs for one case."""

    def __init__(self, module: nn.Module, *input_shapes: tuple[int, ...]) -> None:
        self.module, self.input_shapes = module, input_shapes


Parts = dict[str, Part]


class Network(nn.ModuleDict):
    def __init__(self, architecture: Architecture, *, imagenet: bool = False) -> None:
        parts: Parts = resolve_name(kind_named(architecture.kind).network)(architecture, imagenet)
        super().__init__({name: part.module for name, part in parts.items()})
        self._input_shapes = {name: part.input_shapes for name, part in parts.items()}

    def example_inputs(self, part: str) -> tuple[Tensor, ...]:
        return tuple(torch.rand(2, *shape) for shape in self._input_shapes[part])
