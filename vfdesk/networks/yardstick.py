"""The paper's backbone as anyone would first run it, for benchmarks to measure against."""

from collections.abc import Callable

import timm
import torch
from torch import Tensor


def plain_resnet_50() -> Callable[[], Tensor]:
    network, picture = timm.create_model("resnet50").eval(), torch.randn(1, 3, 224, 224)
    return torch.inference_mode()(lambda: network(picture))
