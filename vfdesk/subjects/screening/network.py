"""The network that reads a screening test: two hidden layers with skip connections, as in DeepISP."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.network.network import Part, Parts
from vfdesk.perimetry.screening import POINTS
from vfdesk.subjects.screening.card import OUTPUTS, Outputs

_LEAST_REACH = 0.02  # calibration divides by it


class ScreeningNetwork(nn.Module):
    def __init__(self, outputs: Outputs) -> None:
        super().__init__()
        self._quantities, self._point_weight = len(outputs.quantities), outputs.point_weight
        self.first = nn.Linear(POINTS + 2, outputs.hidden)
        self.second = nn.Linear(outputs.hidden, outputs.hidden)
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(outputs.hidden + POINTS + 2, sum(outputs.sizes))
        nn.init.zeros_(self.head.weight)

    def start_at(self, shares: Tensor) -> None:
        """Makes each chance the average eye's: from one half, a rare event's takes long to fall."""
        first = 3 * self._quantities
        self.head.bias.data[first : first + len(shares)] = shares.logit(eps=1e-3)

    def forward(self, inputs: Tensor) -> Tensor:
        # The amount of loss, given outright: a few dozen fast eyes are too few to learn it point by point.
        missed, age = inputs[:, :POINTS], inputs[:, POINTS:]
        amount = missed.sum(dim=1, keepdim=True).sqrt() - 2
        inputs = torch.cat([missed * self._point_weight, age, amount], dim=1)
        hidden = gelu(self.first(inputs))
        hidden = hidden + self.dropout(gelu(self.second(hidden)))
        raw, count = self.head(torch.cat([hidden, inputs], dim=1)), self._quantities
        reaches = softplus(raw[:, count : 3 * count]) + _LEAST_REACH
        return torch.cat([raw[:, :count], reaches, raw[:, 3 * count :]], dim=1)


def screening_parts(architecture: Architecture, _imagenet: bool) -> Parts:
    return {"screening": Part(ScreeningNetwork(OUTPUTS[architecture.kind]), (POINTS + 1,))}
