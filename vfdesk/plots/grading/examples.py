"""A grade's example, small and without a frame."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.exams.identity import Eye
from vfdesk.grading.masked import Protocol
from vfdesk.grading.scales import Grade
from vfdesk.grading.sketches import example_of
from vfdesk.plots.grading.pictures import shaded_cells
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.palette import Palette
from vfdesk.plots.text import saved


@dataclass(frozen=True, slots=True)
class ExamplePlot:
    grade: Grade
    protocol: Protocol

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        grid = self.protocol.grid
        fields = example_of(self.grade, grid)
        for place, field in enumerate(fields):
            width = rect.width() / len(fields)
            room = QRectF(rect.x() + place * width, rect.y(), width, rect.height()).adjusted(2, 2, -2, -2)
            with saved(painter):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                layout = GridLayout(grid, Eye.RIGHT, room, spread=self.protocol.shows_values)
                shaded_cells(field, grid)(painter, layout, palette)
