"""The titled plots of a macular scan and of its findings at the field's points, for window and paper."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from vfdesk.exams.identity import Eye
from vfdesk.exams.wording import level
from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.phrases import joined, phrase
from vfdesk.plots.deviation_maps import probability_plot
from vfdesk.plots.facts import Facts
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import cells, numbers, symbols
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.symbols import LegendKey, cross, dot, paper, solid, swatch
from vfdesk.subjects.macula.clinic.charts import MacularVisit
from vfdesk.subjects.macula.plots.thickness import ThicknessPlot
from vfdesk.subjects.macula.results.findings import (
    FLAG_NAMES,
    FieldAgreement,
    MaculaFindings,
    MeasuredPoints,
    agreements,
    findings_facts,
    is_concordant,
)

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
    """Shows the nearest test's symbols. Hovering also gives those of the repeated test."""
    tips = tuple(
        " and ".join(level(rare) or "normal" for rare in pair if not np.isnan(rare)) or "Not tested"
        for pair in measured.levels.T
    )
    return probability_plot(panel, MACULAR_GRID, eye, measured.levels[0], tips)


def agreement_plot(panel: Panel, eye: Eye, by_point: list[FieldAgreement | None]) -> GridPlot:
    layer = symbols([_SYMBOLS[kind] if kind else None for kind in by_point])
    tips = tuple(kind.value.capitalize() if kind else "Not compared" for kind in by_point)
    return GridPlot(panel, MACULAR_GRID, eye, (paper,), (layer,), _AGREEMENT_KEY, tips)


_NO_FIELD = (
    "There is no reliable Humphrey 10-2, 24-2 or 30-2 of this eye with a pattern deviation "
    "within six months of the scan."
)


def map_plot(visit: MacularVisit) -> ThicknessPlot | Message:
    eye = visit.scan.eye
    if visit.macula is None:
        return Message(Panel("GCIPL thickness", eye), visit.refusal, warning=True)
    key = "Spots: each stimulus's ganglion cells" if visit.findings else ""
    if visit.findings and visit.findings.prediction:
        key += "; black if thin; numbered by cluster"
    return ThicknessPlot(Panel("GCIPL thickness", eye, key), visit.macula, visit.findings)


def point_plots(visit: MacularVisit, findings: MaculaFindings) -> tuple[Plot, Plot, Plot]:
    """The prediction, the measured field, and their agreement."""
    eye, prediction, measured = visit.scan.eye, findings.prediction, visit.measured

    def marked(subtitle: str) -> str:
        return phrase("SIMULATED · {}", subtitle) if findings.macula.simulated else subtitle

    if prediction:
        panel = Panel("Predicted defects", eye, marked("GCIPL, µm"), estimated=True)
    else:
        panel = Panel("GCIPL at each point, µm", eye, marked("Not compared with norms"))
    own = thickness_at_points(panel, findings)
    title = "Measured pattern deviation"
    if measured is None:
        alone = Message(Panel("Agreement", eye), "It needs a measured field. Import or type one.")
        return own, Message(Panel(title, eye), _NO_FIELD), alone
    field = pattern_deviation(Panel(title, eye, marked("The nearest test of each point")), eye, measured)
    if prediction is None:
        return own, field, Message(Panel("Agreement", eye), "It needs norms that suit this eye.")
    rule = "Defects that repeat" if measured.is_repeated else "Not all repeated: p < 2% once counts"
    panel = Panel("Agreement", eye, marked(rule))
    return own, field, agreement_plot(panel, eye, agreements(prediction, measured))


def macula_facts(visit: MacularVisit) -> Facts:
    findings, measured = visit.findings, visit.measured
    facts = {"Refused": visit.refusal} if findings is None else findings_facts(findings)
    if findings and findings.prediction and measured:
        by_point = agreements(findings.prediction, measured)
        both, thin, field, _ = map(by_point.count, FieldAgreement)
        verdict = (
            "Two contiguous points agree" if is_concordant(by_point) else "No two contiguous points agree"
        )
        facts["Agreement"] = phrase(
            "{}: {} thin and defective, {} thin only, {} defective only", verdict, both, thin, field
        )
    if measured:
        facts["Fields"] = joined(
            ", ",
            (name + " (twice)" * (measured.tests.count(name) > 1) for name in dict.fromkeys(measured.tests)),
        )
    if "Caution" in facts:
        facts["Caution"] = facts.pop("Caution")
    panel = Panel(joined(", ", (visit.scan.facts.pattern.label, str(visit.scan.when))), visit.scan.eye)
    return Facts(panel, facts, name_width=70, strong=("Refused", "No flags", "Agreement"))
