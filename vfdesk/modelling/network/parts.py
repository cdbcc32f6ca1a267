"""One part of a network."""

from torch import nn


class Part:
    """A module with one output, and the shape of each of its inputs for one case."""

    def __init__(self, module: nn.Module, *input_shapes: tuple[int, ...]) -> None:
        self.module, self.input_shapes = module, input_shapes


Parts = dict[str, Part]
