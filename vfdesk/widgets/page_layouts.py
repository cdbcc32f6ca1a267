"""Helpers that lay plots out on a tab's page."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from vfdesk.plots.facts import Facts
from vfdesk.plots.panel import Plot
from vfdesk.widgets.builders import container
from vfdesk.widgets.plot_view import PlotView


class FactsView(PlotView):
    """A view that is as tall as its text needs at the width that it has."""

    def set_plot(self, plot: Plot | None) -> None:
        super().set_plot(plot)
        self._fit()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        if isinstance(self.plot, Facts):
            self.setFixedHeight(int(self.plot.height_for(self.width())) + 1)


def fill(views: Sequence[PlotView], plots: Sequence[Plot]) -> None:
    """Puts the plots into the views in order, and hides the views that are left over."""
    for place, view in enumerate(views):
        view.set_plot(plots[place] if place < len(plots) else None)
        view.setVisible(place < len(plots))


def scroll_area(name: str, content: QLayout | QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setAccessibleName(name)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(container(content) if isinstance(content, QLayout) else content)
    return area
