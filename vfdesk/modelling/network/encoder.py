"""Backbones that turn a view into a map of features."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from vfdesk.modelling.architecture import BACKBONES, half_weights

_LINEAR_SIDE = 16
_FIRST_LAYERS = {
    "convnext-atto": ("stem_", "stages_0"),
    "mobilenet-v3": ("conv_stem", "bn1", "blocks.0", "blocks.1"),
}


class Encoder(nn.Module):
    def __init__(self, backbone: str, *, imagenet: bool) -> None:
        super().__init__()
        regularisers = {"drop_path_rate": 0.1} if backbone == "convnext-atto" else {}
        self.backbone = timm.create_model(
            str(BACKBONES[backbone]),
            pretrained=imagenet,
            features_only=True,
            out_indices=(-1,),
            **regularisers,
        )
        self.channels: int = self.backbone.feature_info.channels()[0]
        # Edge and colour filters need no retraining, and leaving them saves a third of the time.
        # Leaving the depthwise filters, whose gradients are slow on a CPU, saves another third.
        for name, parameter in self.backbone.named_parameters():
            if backbone in _FIRST_LAYERS and (name.startswith(_FIRST_LAYERS[backbone]) or "conv_dw" in name):
                parameter.requires_grad_(False)

    def forward(self, planes: Tensor) -> Tensor:
        return self.backbone(planes)[0]


class PixelEncoder(nn.Module):
    """The paper's linear baseline: the features are the pixels of a thumbnail's upper and lower half."""

    channels = 3 * _LINEAR_SIDE * _LINEAR_SIDE // 2

    def __init__(self, side_px: int) -> None:
        super().__init__()
        self.step_px = side_px // _LINEAR_SIDE

    def forward(self, planes: Tensor) -> Tensor:
        halves = functional.avg_pool2d(planes, self.step_px).reshape(-1, 3, 2, _LINEAR_SIDE**2 // 2)
        return halves.transpose(2, 3).reshape(-1, self.channels, 2, 1)


def pooled_halves(cells: Tensor) -> Tensor:
    """n × channels × rows × columns to n × 2 × channels. A disc's halves serve opposite hemifields."""
    weights = torch.from_numpy(half_weights(cells.shape[2])).to(cells.device)
    return weights @ cells.mean(dim=3).transpose(1, 2)
