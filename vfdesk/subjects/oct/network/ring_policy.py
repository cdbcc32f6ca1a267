"""Kihara et al.'s network: a field from the infrared disc, one from the ring's B-scan, and a policy."""

import torch
from torch import Tensor, nn

from vfdesk.modelling.architecture import BACKBONES, Architecture
from vfdesk.modelling.network.encoder import Encoder
from vfdesk.modelling.network.network import Part, Parts
from vfdesk.subjects.photo.network.heads import SPREAD_DB, Novelty

_POLICY_CHANNELS = 64


class GreyEncoder(Encoder):
    def forward(self, planes: Tensor) -> Tensor:
        return super().forward((planes.expand(-1, 3, -1, -1) - 0.45) / 0.225)  # as ImageNet was normalised


class TinyEncoder(nn.Sequential):
    """An encoder for 64 px. Its last filter spans the picture, as so few layers cannot tell place."""

    channels = 128

    def __init__(self) -> None:
        super().__init__()
        shapes = (
            (1, 12, 4, 2, 1),
            (12, 24, 3, 2, 1),
            (24, 32, 3, 2, 1),
            (32, 32, 3, 1, 1),
            (32, 128, 8, 1, 0),
        )
        for inputs, outputs, side, stride, padding in shapes:
            self.append(nn.Conv2d(inputs, outputs, side, stride, padding, bias=False))
            self.extend([nn.BatchNorm2d(outputs), nn.ReLU()])


class PooledHead(nn.Module):
    """One node for each point, on the mean of the feature map."""

    median_db: Tensor

    def __init__(self, channels: int, points: int) -> None:
        super().__init__()
        self.register_buffer("median_db", torch.zeros(points))
        self.layer = nn.Linear(channels, points)
        nn.init.zeros_(self.layer.weight)

    def forward(self, cells: Tensor) -> Tensor:
        return self.median_db + SPREAD_DB * self.layer(cells.mean(dim=(2, 3)))


class MapPolicy(nn.Module):
    """Both feature maps, joined by a 1 × 1 convolution. It gives the logit of preferring the OCT."""

    def __init__(self, channels: int, side_cells: int, points: int) -> None:
        super().__init__()
        self.join = nn.Conv2d(2 * channels, _POLICY_CHANNELS, 1)
        self.logits = nn.Linear(_POLICY_CHANNELS * side_cells**2, points)

    def forward(self, infrared_cells: Tensor, bscan_cells: Tensor) -> Tensor:
        return self.logits(self.join(torch.cat([infrared_cells, bscan_cells], dim=1)).relu().flatten(1))


def ring_policy_parts(architecture: Architecture, imagenet: bool) -> Parts:
    parts, backbone, points = {}, architecture.backbone, architecture.points
    for view in architecture.views:
        encoder = GreyEncoder(backbone, imagenet=imagenet) if backbone in BACKBONES else TinyEncoder()
        channels, side_cells = encoder.channels, -(-view.side_px // 32) if backbone in BACKBONES else 1
        cells = (channels, side_cells, side_cells)
        parts[f"encoder-{view.name}"] = Part(encoder, (1, view.side_px, view.side_px))
        parts[f"head-{view.name}"] = Part(PooledHead(channels, points), cells)
        parts[f"novelty-{view.name}"] = Part(Novelty(channels), (2, channels))
    return parts | {"policy": Part(MapPolicy(channels, side_cells, points), cells, cells)}
