"""The acuity network: an encoder for each input, a fusion of each scan's frames, and one of the inputs."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vfdesk.modelling.architecture import TINY, Architecture
from vfdesk.modelling.network.encoder import Encoder
from vfdesk.modelling.network.network import Part, Parts
from vfdesk.subjects.acuity.card import CONCATENATION, FRAMES, MAXIMUM, frames_of, is_volume, subsets_of
from vfdesk.subjects.acuity.results import PHOTO

SPREAD_LETTERS = 15.0  # lets the last layer work with numbers near 1
_REDUCED_CHANNELS = 128
_DIRECTIONS = 24
_ABSENT = -1e4
_FIRST_WEIGHT_NORM = 0.5


class AnyColourEncoder(Encoder):
    def forward(self, planes: Tensor) -> Tensor:
        return super().forward(planes.expand(-1, 3, -1, -1))


class SmallEncoder(nn.Sequential):
    """Five layers, which learn from nothing in a minute. A cell is 8 px wide."""

    channels = 48

    def __init__(self, colours: int) -> None:
        super().__init__()
        shapes = ((colours, 12, 4, 2), (12, 24, 4, 2), (24, 32, 4, 2), (32, 32, 3, 1), (32, 48, 3, 1))
        for inputs, outputs, side, stride in shapes:
            self.append(nn.Conv2d(inputs, outputs, side, stride, 1, bias=False))
            self.extend([nn.BatchNorm2d(outputs), nn.ReLU()])


class AcrossFrames(nn.Module):
    """A 2D filter made three frames deep. It starts as it was, so ImageNet weights still serve."""

    def __init__(self, flat: nn.Conv2d) -> None:
        super().__init__()
        deep = functional.pad(flat.weight.detach()[:, :, None], (0, 0, 0, 0, 1, 1))
        self._shape, self._groups = tuple(deep.shape), flat.groups
        self._stride, self._padding = (1, *flat.stride), (1, *map(int, flat.padding))
        # Stored with three axes: the trainer's channels-last layout admits no weight with five.
        self.weight, self.bias = nn.Parameter(deep.flatten(2)), flat.bias

    def forward(self, planes: Tensor) -> Tensor:
        volumes = planes.reshape(-1, FRAMES, *planes.shape[1:]).transpose(1, 2)
        filtered = functional.conv3d(
            volumes, self.weight.view(self._shape), self.bias, self._stride, self._padding, 1, self._groups
        )
        return filtered.transpose(1, 2).flatten(0, 1)


class VolumeEncoder(nn.Module):
    """Turns cases × frames × 1 × side × side into a map of features for each frame."""

    def __init__(self, flat: nn.Module) -> None:
        super().__init__()
        self.layers = flat
        for parent in list(flat.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Conv2d) and child.kernel_size != (1, 1):
                    setattr(parent, name, AcrossFrames(child))

    def forward(self, volumes: Tensor) -> Tensor:
        cells = self.layers(volumes.flatten(0, 1))
        return cells.reshape(-1, FRAMES, *cells.shape[1:])


class InputFusion(nn.Module):
    """Fuses … × members × channels into … × channels, over the members whose `present` is 1."""

    def __init__(self, method: str, members: int, channels: int) -> None:
        super().__init__()
        self._method = method if members > 1 else ""
        if self._method == CONCATENATION:
            self.reduce = nn.Sequential(
                nn.Linear(members * channels, _REDUCED_CHANNELS),
                nn.GELU(),
                nn.Linear(_REDUCED_CHANNELS, channels),
            )

    def forward(self, features: Tensor, present: Tensor) -> Tensor:
        kept = features * present
        if self._method == CONCATENATION:
            return self.reduce(kept.flatten(-2))
        if self._method == MAXIMUM:
            return (kept + (1 - present) * _ABSENT).amax(dim=-2)
        return kept.sum(dim=-2) / present.sum(dim=-2)


class AcuityHead(nn.Module):
    """Takes each input's cases × frames × channels, and gives letters for every subset of the inputs.

    Each subset has its own last node: an input that is one of three must weigh otherwise than alone.
    """

    median_letters: Tensor
    members: Tensor

    def __init__(self, architecture: Architecture, channels: int) -> None:
        super().__init__()
        names = [view.name for view in architecture.views]
        members = torch.tensor([[float(name in subset) for name in names] for subset in subsets_of(names)])
        self.register_buffer("median_letters", torch.zeros(1))
        self.register_buffer("members", members[..., None])
        self.frames = nn.ModuleList(
            InputFusion(architecture.frame_fusion, frames_of(name), channels) for name in names
        )
        self.inputs = InputFusion(architecture.fusion, len(names), channels)
        # From zero, all channels tend to take one sign. They then all fall silent in the worst eyes, which
        # get an empty heatmap, and an image of the wrong kind looks like one of those.
        signs = 1 - 2 * (torch.arange(channels) % 2)
        self.weight = nn.Parameter((_FIRST_WEIGHT_NORM / channels**0.5 * signs).repeat(len(members), 1))
        self.bias = nn.Parameter(torch.zeros(len(members)))

    def forward(self, *features: Tensor) -> Tensor:
        each = [
            fuse(own, torch.ones_like(own[..., :1])) for fuse, own in zip(self.frames, features, strict=True)
        ]
        fused = self.inputs(torch.stack(each, dim=1)[:, None], self.members)
        return self.median_letters + SPREAD_LETTERS * ((fused * self.weight).sum(dim=-1) + self.bias)


class FeatureDistance(nn.Module):
    """A Mahalanobis distance from the training images, for features that may span only a few directions.

    The field models' `Novelty` subtracts two sums of squares, which half precision would swamp here.
    """

    mean: Tensor
    directions: Tensor
    scales: Tensor  # of each direction, and last of all that they leave

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("directions", torch.zeros(channels, _DIRECTIONS))
        self.register_buffer("scales", torch.ones(_DIRECTIONS + 1))

    def fit(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(dim=(0, 1)))
        centred, kept = features.mean(dim=1) - self.mean, min(_DIRECTIONS, len(features) // 4)
        _, singular, directions = torch.linalg.svd(centred, full_matrices=False)
        variances = singular**2 / len(features)
        floor = 1e-5 * variances.sum() + 1e-8
        self.directions.zero_()
        self.directions[:, :kept] = directions[:kept].T
        self.scales[:kept] = (variances[:kept] + floor).rsqrt()
        self.scales[-1] = (variances[kept:].sum() / _DIRECTIONS + floor).rsqrt()

    def forward(self, features: Tensor) -> Tensor:
        centred = features.mean(dim=1) - self.mean
        along = centred @ self.directions
        rest = (centred - along @ self.directions.T) * self.scales[-1]
        squared = (along * self.scales[:-1]).square().sum(dim=1) + rest.square().sum(dim=1)
        return (squared / (2 * _DIRECTIONS)).sqrt()


def acuity_parts(architecture: Architecture, imagenet: bool) -> Parts:
    parts, features, backbone = {}, [], architecture.backbone
    for view in architecture.views:
        shape = (3 if view.name == PHOTO else 1, view.side_px, view.side_px)
        flat = SmallEncoder(shape[0]) if backbone == TINY else AnyColourEncoder(backbone, imagenet=imagenet)
        features.append((frames_of(view.name), flat.channels))
        parts[f"encoder-{view.name}"] = (
            Part(VolumeEncoder(flat), (FRAMES, *shape))
            if is_volume(architecture, view.name)
            else Part(flat, shape)
        )
        parts[f"novelty-{view.name}"] = Part(FeatureDistance(flat.channels), features[-1])
    return parts | {"head": Part(AcuityHead(architecture, features[0][1]), *features)}
