"""Networks as anyone would first run them, in eager torch, for benchmarks to measure against."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
import torchvision
from numpy.typing import NDArray
from torch import Tensor

from vfdesk.modelling.network.encoder import pooled_halves
from vfdesk.modelling.network.network import Network
from vfdesk.perimetry.grids import Indices

Arrays = Mapping[str, NDArray[np.float32]]  # by view


def use_threads(count: int) -> None:
    torch.set_num_threads(count)


def save_resnet_50(path: Path) -> None:
    torch.save(torchvision.models.resnet50(num_classes=59).state_dict(), path)


def plain_resnet_50() -> Callable[[], Tensor]:
    network, picture = torchvision.models.resnet50().eval(), torch.randn(1, 3, 224, 224)
    return torch.inference_mode()(lambda: network(picture))


def grad_cam_terms(
    network: Network, planes: Arrays, upside_down: Indices, *, heads_only: bool = False
) -> tuple[Arrays, Arrays]:
    """Each view's last feature maps, both ways up, and their gradients for each point.

    One forward pass, then a backward pass for each point. With `heads_only` that stops at the feature maps.
    """
    cells, fields = {}, []
    for view, own in planes.items():
        cells[view] = network[f"encoder-{view}"](torch.from_numpy(np.stack([own, own[:, ::-1]])))
        cells[view].retain_grad()
        upright, turned = network[f"head-{view}"](pooled_halves(cells[view]))
        fields.append((upright + turned[upside_down]) / 2)
    gradients: dict[str, list[Tensor | None]] = {view: [] for view in cells}
    for point in torch.stack(fields).mean(dim=0):
        network.zero_grad()
        point.backward(retain_graph=True, inputs=list(cells.values()) if heads_only else None)
        for view, maps in cells.items():
            gradients[view].append(maps.grad)
            maps.grad = None
    features = {view: maps.detach().numpy() for view, maps in cells.items()}
    return features, {view: np.stack(each) for view, each in gradients.items()}  # type: ignore[arg-type]
