"""A network is a set of named parts. Each is stored, shared between bundles and run on its own."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from vfdesk.modelling.architecture import Architecture, Kind
from vfdesk.modelling.network.parts import Parts
from vfdesk.subjects.acuity.network import acuity_parts
from vfdesk.subjects.forecast.network import forecast_parts
from vfdesk.subjects.oct.network.ring_policy import ring_policy_parts
from vfdesk.subjects.oct.network.rnfl_policy import policy_parts, rnfl_parts
from vfdesk.subjects.photo.network.parts import field_parts, finder_parts, outline_parts
from vfdesk.subjects.screening.network import screening_parts

# Each takes the architecture, and whether its backbones get ImageNet weights.
_BUILDERS: dict[Kind, Callable[[Architecture, bool], Parts]] = {
    "field": field_parts,
    "history": field_parts,
    "future": field_parts,
    "rnfl": rnfl_parts,
    "policy": policy_parts,
    "ring-policy": ring_policy_parts,
    "finder": finder_parts,
    "outlines": outline_parts,
    "screening": screening_parts,
    "screening-progression": screening_parts,
    "forecast": forecast_parts,
    "acuity": acuity_parts,
}


class Network(nn.ModuleDict):
    def __init__(self, architecture: Architecture, *, imagenet: bool = False) -> None:
        parts = _BUILDERS[architecture.kind](architecture, imagenet)
        super().__init__({name: part.module for name, part in parts.items()})
        self._input_shapes = {name: part.input_shapes for name, part in parts.items()}

    def example_inputs(self, part: str) -> tuple[Tensor, ...]:
        return tuple(torch.rand(2, *shape) for shape in self._input_shapes[part])
