"""A small network, shared by all points, that corrects the weighted mean of a point's earlier values."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.network.network import Part, Parts
from vfdesk.subjects.forecast.card import CENTRE_DB, POINT_FEATURES, SERIES_FEATURES, UNIT_DB

_WIDTH = 48
_STEP_DB = 3.0


class ForecastNetwork(nn.Module):
    """Gives cases × (points + 1) × 4.

    For each point: the median in dB, its distances to the 5% and the 95% quantile, and the logit of a loss.
    The last row holds the first three of these for the mean sensitivity.
    """

    def __init__(self, points: int) -> None:
        super().__init__()
        self.place = nn.Parameter(0.02 * torch.randn(points, _WIDTH))
        self.of_point, self.of_series = nn.Linear(POINT_FEATURES, _WIDTH), nn.Linear(SERIES_FEATURES, _WIDTH)
        self.whole = nn.Sequential(nn.Linear(_WIDTH + SERIES_FEATURES, _WIDTH), nn.SiLU())
        self.to_points, self.hidden = nn.Linear(_WIDTH, 2 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.point_head, self.ms_head = nn.Linear(_WIDTH, 4), nn.Linear(_WIDTH, 4)

    def forward(self, points: Tensor, series: Tensor) -> Tensor:
        each = functional.relu(self.of_point(points) + self.place + self.of_series(series)[:, None])
        whole = self.whole(torch.cat([each.mean(dim=1), series], dim=1))
        told = self.to_points(whole)[:, None]
        each = functional.relu(self.hidden(each) * (1 + told[..., :_WIDTH]) + told[..., _WIDTH:])
        level_db = CENTRE_DB + UNIT_DB * points[..., :1]
        level_db = torch.cat([level_db, level_db.mean(dim=1, keepdim=True)], dim=1)
        raw = torch.cat([self.point_head(each), self.ms_head(whole)[:, None]], dim=1)
        reaches_db = _STEP_DB * functional.softplus(raw[..., 1:3])
        return torch.cat([level_db + _STEP_DB * raw[..., :1], reaches_db, raw[..., 3:] - 2], dim=2)


def forecast_parts(architecture: Architecture, _imagenet: bool) -> Parts:
    points = architecture.points
    return {"forecast": Part(ForecastNetwork(points), (points, POINT_FEATURES), (SERIES_FEATURES,))}
