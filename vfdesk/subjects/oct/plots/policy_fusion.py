"""Fig. 3 of Kihara et al.: estimates by measured sensitivity, and the choice by each source's error."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.modelling.training.field_pairs import FieldPairs
from vfdesk.modelling.training.held_out import joined
from vfdesk.modelling.training.reproduction import Reproduction
from vfdesk.perimetry.grids import Floats
from vfdesk.plots.arrangement import even_row
from vfdesk.plots.chart_axes import Axes
from vfdesk.plots.colour_scale import LEGEND_WIDTH
from vfdesk.plots.evaluation import framed_axes
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.reproduction import SizedPlots, data_caption
from vfdesk.plots.text import draw_line, font, saved
from vfdesk.subjects.oct.card import POLICY
from vfdesk.subjects.oct.plots.choice import CHOICE
from vfdesk.subjects.oct.training.policy_fusion import FIELDS

_LEVEL_DB, _TOP_DB = 2, 36
_STYLES = (Qt.PenStyle.DotLine, Qt.PenStyle.DashLine, Qt.PenStyle.SolidLine)


@dataclass(frozen=True, slots=True)
class _LevelCurves:
    panel: Panel
    measured_db: Floats
    estimates_db: Mapping[str, Floats]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        levels = self.measured_db // _LEVEL_DB
        groups = [levels == level for level in np.unique(levels[self.measured_db < _TOP_DB])]
        colours = (QColor(CHOICE.stops[0][1]), QColor(CHOICE.stops[-1][1]), palette.estimate)
        with saved(painter):
            axes = _square(painter, rect, palette, self.panel, _TOP_DB)
            for place, (name, values_db) in enumerate(self.estimates_db.items()):
                painter.setPen(QPen(colours[place], 1.8, _STYLES[place]))
                painter.drawPolyline(
                    [axes.at(self.measured_db[g].mean(), values_db[g].mean()) for g in groups]
                )
                key = axes.at(1, 33.5 - 2.2 * place)
                painter.drawLine(key, key + QPointF(24, 0))
                draw_line(painter, QRectF(key.x() + 30, key.y() - 7, 80, 14), name, font(11), palette.text)


@dataclass(frozen=True, slots=True)
class _ChoiceScatter:
    panel: Panel
    image_mae_db: Floats
    oct_mae_db: Floats
    percents: Floats

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        top_db = float(np.ceil(max(self.image_mae_db.max(), self.oct_mae_db.max())))
        with saved(painter):
            axes = _square(painter, rect.adjusted(0, 0, -LEGEND_WIDTH, 0), palette, self.panel, top_db)
            painter.setPen(QPen(palette.muted, 0.3))
            points = axes.path(self.image_mae_db, self.oct_mae_db)
            for at, rgb in zip(points, CHOICE.rgb(self.percents).tolist(), strict=True):
                painter.setBrush(QColor(*rgb))
                painter.drawEllipse(at, 2.2, 2.2)
            legend = QRectF(rect.right() - LEGEND_WIDTH, axes.area.y(), LEGEND_WIDTH, axes.area.height())
            CHOICE.paint_legend(painter, legend, palette)


def _square(painter: QPainter, rect: QRectF, palette: Palette, panel: Panel, top: float) -> Axes:
    axes = framed_axes(painter, rect, palette, panel, (0, top, 0, top))
    painter.setPen(QPen(palette.muted, 0.9))
    painter.drawLine(axes.at(0, 0), axes.at(top, top))
    return axes


def figure_3(result: Reproduction) -> SizedPlots:
    if POLICY not in result.answers:
        return {}
    of_seeds, data = result.answers[POLICY], data_caption(result)
    pairs = FieldPairs.of(result.examples * len(of_seeds), joined(of_seeds))
    image_db, oct_db, choice = (
        values.reshape(len(of_seeds), -1).mean(axis=0)
        for values in (pairs.mae_db("image_db"), pairs.mae_db("oct_db"), pairs.answers["choice"].mean(axis=1))
    )
    agreement = np.corrcoef(choice, image_db - oct_db)[0, 1] if np.ptp(choice) else 0.0
    curves = _LevelCurves(
        Panel("A. At each sensitivity, dB", None, data, ("Mean estimate (up) against measured", "")),
        pairs.measured_db,
        {name: pairs.answers[key] for name, key in FIELDS.items()},
    )
    captions = (
        "Each example's MAE from OCT (up) against that from the image, dB",
        f"The weight correlates with the OCT's advantage at {agreement:.2f}".replace("-", "−"),
    )
    scatter = _ChoiceScatter(
        Panel("B. Weight of the OCT", None, data, captions), image_db, oct_db, 100 * choice
    )
    return {"policy-fusion-3": (even_row([curves, scatter]), (860, 400))}
