"""From pooled features to a field: the three heads of MLEDL, and a measure of novelty."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vfdesk.modelling.architecture import HISTORY_SLOTS

SPREAD_DB = 6.0  # lets the last layer work with numbers near 1


def _regression(inputs: int, hidden: int, points: int) -> nn.Sequential:
    """One hidden layer. It starts at zero, so an untrained head changes nothing."""
    last = nn.Linear(hidden, points)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Dropout(0.1), nn.Linear(inputs, hidden), nn.GELU(), last)


class FieldHead(nn.Module):
    """EDL: the field as a departure from the training set's median."""

    median_db: Tensor

    def __init__(self, channels: int, points: int, *, linear: bool) -> None:
        super().__init__()
        self.register_buffer("median_db", torch.zeros(points))
        self.norm = nn.Identity() if linear else nn.LayerNorm(channels)
        self.layers = nn.Linear(2 * channels, points) if linear else _regression(2 * channels, 256, points)
        if isinstance(self.layers, nn.Linear):
            nn.init.zeros_(self.layers.weight)

    def forward(self, halves: Tensor) -> Tensor:
        return self.median_db + SPREAD_DB * self.layers(self.norm(halves).flatten(1))


class GlaucomaHead(nn.Module):
    """The logit that the eye has glaucoma."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.layers = _regression(2 * channels, 64, 1)

    def forward(self, halves: Tensor) -> Tensor:
        return self.layers(self.norm(halves).flatten(1))


class HistoryHead(nn.Module):
    """MEDL: history items are a transformer decoder's targets, image features its memory.

    It gives a correction in dB to the field from the image alone.
    """

    def __init__(self, channels: int, tokens: int, items: int, points: int, width: int = 32) -> None:
        super().__init__()
        self.item_weights = nn.Parameter(torch.randn(items, HISTORY_SLOTS, width) * 0.5)
        self.item_places = nn.Parameter(torch.randn(items, width) * 0.2)
        self.memory = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, width))
        self.memory_places = nn.Parameter(torch.randn(tokens, width) * 0.2)
        self.decoder = nn.TransformerDecoderLayer(width, 4, 2 * width, activation="gelu", batch_first=True)
        self.layers = _regression(items * width, 2 * width, points)

    def forward(self, halves: Tensor, history: Tensor) -> Tensor:
        targets = (history.unsqueeze(3) * self.item_weights).sum(dim=2) + self.item_places
        fused = self.decoder(targets, self.memory(halves) + self.memory_places)
        return SPREAD_DB * self.layers(fused.flatten(1))


class FutureHead(nn.Module):
    """LEDL: 128 image features joined to 128 of the interval.

    It gives the change in dB, as a rate times the interval, so that no time means no change.
    """

    def __init__(self, channels: int, tokens: int, points: int) -> None:
        super().__init__()
        self.image = nn.Sequential(nn.LayerNorm(channels), nn.Flatten(), nn.Linear(tokens * channels, 128))
        self.interval = nn.Sequential(nn.Linear(1, 128), nn.GELU())
        self.layers = _regression(256, 64, points)

    def forward(self, halves: Tensor, years: Tensor) -> Tensor:
        return years * self.layers(torch.cat([self.image(halves), self.interval(years / 4)], dim=1))


class Novelty(nn.Module):
    """The Mahalanobis distance of a view's features from those of the training set."""

    mean: Tensor
    whitening: Tensor
    _DIRECTIONS = 64

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("whitening", torch.zeros(channels, self._DIRECTIONS))
        self.rest_scale = nn.Parameter(torch.ones(1), requires_grad=False)

    def _features(self, halves: Tensor) -> Tensor:
        return functional.layer_norm(halves.mean(dim=1), [len(self.mean)])

    def fit(self, halves: Tensor) -> None:
        """Probabilistic PCA: the main directions get their own spread, and all the others share one."""
        features = self._features(halves)
        self.mean.copy_(features.mean(dim=0))
        _, singular, directions = torch.linalg.svd(features - self.mean, full_matrices=False)
        variances = singular**2 / len(features)
        kept = min(self._DIRECTIONS, len(features) // 4)
        rest = variances[kept:].sum() / (features.shape[1] - kept) + 1e-4
        self.whitening.zero_()
        self.whitening[:, :kept] = directions[:kept].T * (1 - rest / (variances[:kept] + rest)).sqrt()
        self.rest_scale.copy_(rest.rsqrt())

    def forward(self, halves: Tensor) -> Tensor:
        centred = self._features(halves) - self.mean
        squared = (centred**2).sum(dim=1) - ((centred @ self.whitening) ** 2).sum(dim=1)
        return (squared.clamp(min=0) / len(self.mean)).sqrt() * self.rest_scale
