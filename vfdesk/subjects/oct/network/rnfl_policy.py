"""A field from RNFL quadrants, and a policy between that and a photograph's."""

import torch
from torch import Tensor, nn

from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.network.network import Part, Parts
from vfdesk.subjects.oct.card import PHOTO_CUES, RNFL_NUMBERS
from vfdesk.subjects.photo.network.heads import SPREAD_DB
from vfdesk.subjects.photo.network.parts import field_parts

RNFL_MEMBERS = 5
_RNFL_HIDDEN, _POLICY_HIDDEN = 8, 24
_SUPERIOR, _INFERIOR = 2, 4  # among the numbers


class RnflHead(nn.Module):
    """Small networks, each of which is kept from some of the patients. It gives cases × members × points."""

    median_db: Tensor

    def __init__(self, points: int) -> None:
        super().__init__()
        self.register_buffer("median_db", torch.zeros(points))
        self.hidden = nn.Linear(RNFL_NUMBERS, RNFL_MEMBERS * _RNFL_HIDDEN)
        self.weights = nn.Parameter(torch.zeros(RNFL_MEMBERS, _RNFL_HIDDEN, points))
        self.biases = nn.Parameter(torch.zeros(RNFL_MEMBERS, points))

    @torch.no_grad()
    def spread_over_thicknesses(self) -> None:
        """Each hidden unit starts as the loss below a thickness of its own, of one pole of the disc."""
        self.hidden.weight.uniform_(-0.3, 0)
        self.hidden.weight[::2, _SUPERIOR] = self.hidden.weight[1::2, _INFERIOR] = -1.0
        self.hidden.bias.copy_(torch.linspace(-1.5, 1, _RNFL_HIDDEN).repeat(RNFL_MEMBERS))

    @torch.no_grad()
    def make_monotone(self) -> None:
        """Hidden units can then only grow as the layer thins, and only lower the field."""
        self.hidden.weight.clamp_(max=0)
        self.weights.clamp_(max=0)

    def forward(self, numbers: Tensor) -> Tensor:
        hidden = nn.functional.softplus(self.hidden(numbers), beta=2).reshape(
            -1, RNFL_MEMBERS, _RNFL_HIDDEN, 1
        )
        return self.median_db + SPREAD_DB * ((hidden * self.weights).sum(dim=2) + self.biases)


class PointPolicy(nn.Module):
    """The logit of preferring the OCT. One small network serves every point, as a few hundred eyes allow.

    It sees both fields at the point and as a whole, how odd the photograph is, and how odd the quadrants are.
    """

    def __init__(self, points: int) -> None:
        super().__init__()
        self.at_point = nn.Linear(3, _POLICY_HIDDEN)
        self.of_eye = nn.Linear(5 + PHOTO_CUES, _POLICY_HIDDEN, bias=False)
        self.logit = nn.Linear(_POLICY_HIDDEN, 1)
        self.place = nn.Parameter(torch.zeros(points))

    def forward(self, image_db: Tensor, oct_db: Tensor, cues: Tensor, numbers: Tensor) -> Tensor:
        image, oct_ = (image_db - 20) / SPREAD_DB, (oct_db - 20) / SPREAD_DB
        gap = image - oct_
        whole = [image, oct_, gap.abs(), (gap - gap.mean(dim=1, keepdim=True)).abs()]
        unevenness = (numbers[:, 1:5] - numbers[:, :1]).abs()
        of_eye = torch.cat([*(each.mean(dim=1, keepdim=True) for each in (*whole, unevenness)), cues], dim=1)
        hidden = self.at_point(torch.stack([image, oct_, gap.abs()], dim=2)) + self.of_eye(of_eye).unsqueeze(
            1
        )
        return self.logit(hidden.relu()).squeeze(2) + 0.1 * self.place


def rnfl_parts(architecture: Architecture, _imagenet: bool) -> Parts:
    return {"rnfl": Part(RnflHead(architecture.points), (RNFL_NUMBERS,))}


def policy_parts(architecture: Architecture, imagenet: bool) -> Parts:
    field = (architecture.points,)
    policy = Part(PointPolicy(architecture.points), field, field, (PHOTO_CUES,), (RNFL_NUMBERS,))
    return field_parts(architecture, imagenet) | rnfl_parts(architecture, imagenet) | {"policy": policy}
