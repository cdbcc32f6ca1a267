"""An eye's page: photograph, measured field, estimate and their comparison."""

from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from vfdesk.plots.facts import Facts
from vfdesk.plots.fields import FieldStyle, interval_plots
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.photograph import PhotographPlot, to_image
from vfdesk.reports import eye_panels
from vfdesk.reports.pages import Page
from vfdesk.reports.subject import ReportedEye, Subject

_GAP = 8
_PICTURE_PX = 1000  # 300 dpi as printed


@dataclass(frozen=True, slots=True)
class _Placed:
    """Plots, each with its left, top, width and height as shares of the page."""

    plots: list[tuple[Plot, tuple[float, float, float, float]]]

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        width, height = rect.width() + _GAP, rect.height() + _GAP
        for plot, (x, y, w, h) in self.plots:
            place = QRectF(rect.x() + x * width, rect.y() + y * height, w * width - _GAP, h * height - _GAP)
            plot.paint(painter, place, palette)


def fields_pages(subject: Subject) -> Iterator[Page]:
    """An eye without a photograph has none: the single-field page says all that there is."""
    for eye in subject.eyes:
        if eye.visit.photograph:
            title = f"{eye.visit.eye.label}: measured and estimated field, {eye.visit.when}"
            yield Page(title, _body(eye, subject.style))


def _body(eye: ReportedEye, style: FieldStyle) -> Plot:
    visit, result = eye.visit, eye.result
    placed = [
        (eye_panels.measured_plot(visit, style), (0, 0, 0.5, 0.35)),
        (eye_panels.estimated_plot(visit.eye, result or eye.refusal, style), (0.5, 0, 0.5, 0.35)),
        (_photograph(eye), (0, 0.35, 0.5, 0.29)),
        (eye_panels.comparison_plot(visit, result, style), (0.5, 0.35, 0.5, 0.29)),
    ]
    if result:
        low, high = interval_plots(result.estimate, visit.eye)
        facts = Facts(Panel("How it was made", estimated=True), eye_panels.estimate_facts(result))
        placed += [
            (low, (0, 0.64, 0.32, 0.23)),
            (high, (0.32, 0.64, 0.32, 0.23)),
            (eye_panels.chance_bars(result), (0.64, 0.64, 0.36, 0.23)),
            (facts, (0, 0.87, 1, 0.13)),
        ]
    return _Placed(placed)


def _photograph(eye: ReportedEye) -> Plot:
    panel = eye_panels.photograph_panel(eye.visit)
    if eye.picture is None:
        return Message(panel, eye.refusal, warning=True)
    smooth = Qt.TransformationMode.SmoothTransformation
    image = to_image(eye.picture.pixels).scaled(
        _PICTURE_PX, _PICTURE_PX, Qt.AspectRatioMode.KeepAspectRatio, smooth
    )
    return PhotographPlot(panel, image, eye.result.box if eye.result else None)
