"""The Octopus defect curve: the defects in rank order, against the normal band where norms give one."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.perimetry.grids import Floats
from vfdesk.plots.chart_axes import Axes, chart_area
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import saved


@dataclass(frozen=True, slots=True, eq=False)
class DefectCurve:
    panel: Panel
    defects_db: Floats  # best first
    band_db: Floats | None  # the 5th and the 95th percentile at each rank

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        count = max(len(self.defects_db), 2)
        worst_db, best_db = max(25.0, self.defects_db[-1] + 1), min(-7.0, self.defects_db[0] - 1)
        axes = Axes(chart_area(self.panel.interior(rect)), 1, count, worst_db, best_db)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            axes.paint(painter, palette, [(1, "1"), ((1 + count) / 2, "Rank"), (count, str(count))])
            if self.band_db is not None:
                ranks = np.linspace(1, count, self.band_db.shape[1])
                painter.setPen(QPen(palette.muted, 0.6, Qt.PenStyle.DashLine))
                painter.setBrush(faded(palette.muted, 0.18))
                painter.drawPolygon(
                    axes.path(ranks, self.band_db[0]) + axes.path(ranks, self.band_db[1])[::-1]
                )
            estimated = self.panel.estimated
            style = Qt.PenStyle.DashLine if estimated else Qt.PenStyle.SolidLine
            painter.setPen(QPen(palette.estimate if estimated else palette.text, 1.8, style))
            painter.drawPolyline(axes.path(range(1, count + 1), self.defects_db))
