"""A macula's findings at the field's points, as the patient sees them."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.exams.wording import level
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.phrases import joined, phrase
from vfdesk.plots.deviation_maps import probability_plot
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, symbols
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.symbols import LegendKey, cross, dot, paper, solid, swatch
from vfdesk.subjects.macula.results.findings import FieldAgreement, MaculaFindings, MeasuredPoints
from vfdesk.subjects.macula.results.wording import FLAG_NAMES

_FLAG_COLOURS = {0.0: QColor("white"), 5.0: QColor("#f5b566"), 1.0: QColor("#7a3800")}
_FLAG_KEY = LegendKey([(swatch(_FLAG_COLOURS[flag]), f"<{flag:g}%") for flag in (5.0, 1.0)])


def _ring(painter: QPainter, box: QRectF, _palette: Palette) -> None:
    painter.setPen(QPen(QColor("black"), 1.1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(box.center(), 0.38 * box.width(), 0.38 * box.width())


_SYMBOLS = {
    FieldAgreement.BOTH: solid,
    FieldAgreement.THIN_ONLY: _ring,
    FieldAgreement.FIELD_ONLY: cross,
    FieldAgreement.NEITHER: dot,
}
_AGREEMENT_KEY = LegendKey([(solid, "both"), (_ring, "OCT"), (cross, "field")])


def point_tips(findings: MaculaFindings) -> tuple[str, ...]:
    tips, prediction = [], findings.prediction
    for i, um in enumerate(findings.um):
        lines = ["Off the scan, or not segmented" if np.isnan(um) else f"GCIPL {um:.1f} µm"]
        if prediction and not np.isnan(um):
            judged, (fifth_um, first_um) = prediction.judgement, prediction.limits_um[i]
            lines.append(
                phrase("At age 50: {:.1f} µm, {}", judged.corrected_um[i], FLAG_NAMES[prediction.flags[i]])
            )
            lines.append(
                phrase("Cluster {}: limits {:.1f} and {:.1f} µm", judged.cluster[i], fifth_um, first_um)
            )
        tips.append(joined("\n", lines))
    return tuple(tips)


def thickness_at_points(panel: Panel, findings: MaculaFindings) -> GridPlot:
    flags = findings.prediction.flags if findings.prediction else np.full(len(findings.um), np.nan)
    colours = [_FLAG_COLOURS.get(flag) for flag in flags.tolist()]
    written = numbers(["–" if np.isnan(um) else f"{um:.0f}" for um in findings.um], colours)
    key, eye = _FLAG_KEY if findings.prediction else None, findings.landmarks.eye
    return GridPlot(panel, MACULAR_GRID, eye, (cells(colours),), (written,), key, point_tips(findings))


def pattern_deviation(panel: Panel, eye: Eye, measured: MeasuredPoints) -> GridPlot:
    """The nearest test's symbols. Hovering gives the repeat's too."""
    tips = tuple(
        " and ".join(level(rare) or "normal" for rare in pair if not np.isnan(rare)) or "Not tested"
        for pair in measured.levels.T
    )
    return probability_plot(panel, MACULAR_GRID, eye, measured.levels[0], tips)


def agreement_plot(panel: Panel, eye: Eye, by_point: list[FieldAgreement | None]) -> GridPlot:
    layer = symbols([_SYMBOLS[kind] if kind else None for kind in by_point])
    tips = tuple(kind.value.capitalize() if kind else "Not compared" for kind in by_point)
    return GridPlot(panel, MACULAR_GRID, eye, (paper,), (layer,), _AGREEMENT_KEY, tips)
