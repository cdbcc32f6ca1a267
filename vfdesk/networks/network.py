"""A network is a set of named parts. Each is stored, shared between bundles and run on its own."""

import torch
from torch import Tensor, nn

from vfdesk.imaging.disc_finding import FINDER_SIDE_PX
from vfdesk.networks.anatomy import Finder, Outliner
from vfdesk.networks.architecture import HISTORY_SLOTS, Architecture
from vfdesk.networks.encoder import Encoder, PixelEncoder
from vfdesk.networks.heads import FieldHead, FutureHead, HistoryHead, Novelty


class Network(nn.ModuleDict):
    def __init__(self, architecture: Architecture, *, imagenet: bool = False) -> None:
        super().__init__()
        self._input_shapes: dict[str, tuple[tuple[int, ...], ...]] = {}
        if architecture.kind == "finder":
            self._add("finder", Finder(), (3, FINDER_SIDE_PX, FINDER_SIDE_PX))
        elif architecture.kind == "outlines":
            side_px = architecture.views[0].side_px
            self._add("outlines", Outliner(), (3, side_px, side_px))
        else:
            self._add_field_parts(architecture, imagenet)

    def _add(self, name: str, part: nn.Module, *input_shapes: tuple[int, ...]) -> None:
        self[name] = part
        self._input_shapes[name] = input_shapes

    def _add_field_parts(self, architecture: Architecture, imagenet: bool) -> None:
        linear, points = architecture.backbone == "linear", architecture.points
        for view in architecture.views:
            encoder = (
                PixelEncoder(view.side_px) if linear else Encoder(architecture.backbone, imagenet=imagenet)
            )
            channels = encoder.channels
            self._add(f"encoder-{view.name}", encoder, (3, view.side_px, view.side_px))
            self._add(f"head-{view.name}", FieldHead(channels, points, linear=linear), (2, channels))
            self._add(f"novelty-{view.name}", Novelty(channels), (2, channels))
        tokens, items = 2 * len(architecture.views), len(architecture.history_items)
        if architecture.kind == "history":
            head = HistoryHead(channels, tokens, items, points)
            self._add("history", head, (tokens, channels), (items, HISTORY_SLOTS))
        elif architecture.kind == "future":
            self._add("future", FutureHead(channels, tokens, points), (tokens, channels), (1,))

    def example_inputs(self, part: str) -> tuple[Tensor, ...]:
        return tuple(torch.rand(2, *shape) for shape in self._input_shapes[part])
