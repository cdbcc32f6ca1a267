"""An acuity estimate beside the measurement, and Grad-CAM on each of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from vfdesk.exams.acuity import MOST_LETTERS, equivalents_text, logmar_of_letters, snellen_text
from vfdesk.exams.estimate import INPUT_LABELS
from vfdesk.exams.identity import Eye
from vfdesk.phrases import joined, phrase
from vfdesk.plots.facts import Facts
from vfdesk.plots.overlay import OverlayPlot, diverging_scale, tinted
from vfdesk.plots.palette import Palette, faded
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.text import draw_centred, draw_line, draw_paragraph, font, saved
from vfdesk.subjects.acuity.results import INPUTS, AcuityEstimate, AcuityHeatmap, AcuityVisit, inputs_text

_OPACITY = 0.5
_TICKS_LETTERS = (5, 20, 35, 55, 70, 85, 100)
_EARLIER_SHOWN = 6


@dataclass(frozen=True, slots=True)
class EstimateCard:
    panel: Panel
    estimate: AcuityEstimate
    measured_letters: float | None

    @property
    def text(self) -> str:
        """What a screen reader says."""
        return joined(" ", (f"{self.estimate.summary}.", *self.estimate.notes))

    def paint(self, painter: QPainter, rect: QRectF, palette: Palette) -> None:
        self.panel.paint(painter, rect, palette)
        room, estimate = self.panel.interior(rect), self.estimate
        line = QRectF(room.x(), room.y() + 2, room.width(), 22)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_line(painter, line, estimate.summary, font(16, bold=True, italic=True), palette.estimate)
            words = equivalents_text(estimate.logmar)
            draw_line(painter, line.translated(0, 20), words, font(11, italic=True), palette.text)
            self._paint_scale(painter, QRectF(room.x() + 14, room.y() + 64, room.width() - 28, 8), palette)
            notes = joined(" ", estimate.notes)
            draw_paragraph(painter, room.adjusted(0, 104, 0, 0), notes, font(11), palette.warning)

    def _paint_scale(self, painter: QPainter, bar: QRectF, palette: Palette) -> None:
        def at(letters: float, down: float = 0) -> QPointF:
            return QPointF(bar.x() + bar.width() * letters / MOST_LETTERS, bar.center().y() + down)

        painter.fillRect(bar, faded(palette.line, 0.6))
        painter.fillRect(
            QRectF(at(self.estimate.low, -4), at(self.estimate.high, 4)), faded(palette.estimate, 0.5)
        )
        for letters in _TICKS_LETTERS:
            draw_centred(painter, at(letters, 14), str(letters), font(9), palette.muted)
            draw_centred(
                painter, at(letters, 25), snellen_text(logmar_of_letters(letters), 6), font(9), palette.muted
            )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(palette.estimate)
        painter.drawEllipse(at(self.estimate.letters), 6, 6)
        if (measured := self.measured_letters) is not None:
            painter.setPen(QPen(palette.text, 2))
            painter.drawLine(at(measured, -8), at(measured, 8))
            draw_centred(painter, at(min(max(measured, 4), 96), -14), "measured", font(9), palette.text)


def estimate_card(visit: AcuityVisit) -> Plot:
    if (estimate := visit.estimate) is None:
        return Message(Panel("No acuity estimate", visit.eye), visit.refusal, not visit.lacks_model)
    model = estimate.model
    captions = (
        phrase("From {}", inputs_text(estimate.inputs_used)),
        phrase("Model {} {} ({})", model.name, model.version, model.evidence.value),
    )
    return EstimateCard(
        Panel(phrase("Acuity, {}", visit.when), visit.eye, "", captions, estimated=True),
        estimate,
        visit.compared_letters,
    )


def measured_card(visit: AcuityVisit) -> Plot:
    panel = Panel("Measured acuity", visit.eye)
    if (measured := visit.measured) is None:
        return Message(panel, "None is on file. Type it in any notation, or import a table.")
    facts = {str(measured.when): measured.acuity.written, "Equal to": measured.acuity.equivalents}
    if not visit.is_comparable:
        facts["Note"] = "It was not measured within a month of this visit."
    if visit.estimate and (letters := visit.compared_letters) is not None:
        facts["Estimate"] = _comparison(visit.estimate, round(letters))
    if others := [each for each in visit.all_measured if each is not measured][-_EARLIER_SHOWN:]:
        facts["Also on file"] = "; ".join(f"{each.when}: {each.acuity.written}" for each in reversed(others))
    return Facts(panel, facts, strong=(str(measured.when),))


def _comparison(estimate: AcuityEstimate, measured_letters: int) -> str:
    gap = round(estimate.letters) - measured_letters
    size = "1 letter" if abs(gap) == 1 else phrase("{} letters", abs(gap))
    difference = phrase("{} higher", size) if gap > 0 else phrase("{} lower", size) if gap else "the same"
    if round(estimate.low) <= measured_letters <= round(estimate.high):
        return phrase("{}; the measurement lies inside its interval", difference)
    return phrase("{}; the measurement lies OUTSIDE its interval", difference)


def top_letters(heatmaps: Sequence[AcuityHeatmap]) -> float:
    """The end of the colour scale. All inputs share it, so that one which matters little looks faint."""
    return 20 * float(np.ceil(max(1.0, *(np.abs(each.pull_letters).max() for each in heatmaps)) / 20))


def heatmap_plot(
    heatmap: AcuityHeatmap, frame: int, top: float, eye: Eye | None, taken: str = ""
) -> OverlayPlot:
    picture = heatmap.pictures[frame]
    height_px, width_px, _ = picture.shape
    lowering = Image.fromarray(-heatmap.pull_letters[frame].astype(np.float32))
    values = np.asarray(lowering.resize((width_px, height_px), Image.Resampling.BICUBIC))
    image = tinted(np.broadcast_to(picture, (height_px, width_px, 3)).copy(), values, top, _OPACITY)
    which = (
        phrase("B-scan {} of {}", heatmap.frame_numbers[frame], heatmap.frame_count)
        if heatmap.frame_count > 1
        else ""
    )
    subtitle = joined(" · ", filter(None, ("Grad-CAM", taken, which)))
    captions = ("Yellow lowers acuity, blue raises it", "Letters lost, if all were like that")
    panel = Panel(INPUT_LABELS[heatmap.name], eye, subtitle, captions, estimated=True)
    return OverlayPlot(panel, image, replace(diverging_scale(top), unit=""))


def input_plot(visit: AcuityVisit, name: str, frame: int | None = None) -> Plot:
    """An input's heatmap, or the reason that the input was not used.

    Without `frame`, it shows the one that lowers the estimate most.
    """
    for heatmap in (each for each in visit.heatmaps if each.name == name):
        shown = heatmap.telling_frame if frame is None else frame
        return heatmap_plot(heatmap, shown, top_letters(visit.heatmaps), visit.eye, str(visit.taken[name]))
    panel = Panel(INPUT_LABELS[name], visit.eye, "Not used")
    if name in visit.refused_inputs:
        return Message(panel, visit.refused_inputs[name], warning=True)
    absent = "There is none within a month of this visit. Import one."
    return Message(panel, "This model does not take it." if name in visit.taken else absent)


def input_plots(visit: AcuityVisit) -> list[Plot]:
    return [input_plot(visit, name) for name in INPUTS]
