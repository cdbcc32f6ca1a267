"""Masked fields as a grader sees them, an unmasked case, and the small example of each grade."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from vfdesk.clinic.patient_grades import grade_in_words
from vfdesk.exams.grading.keys import CERTIFICATION, MEASURED, RETEST, Case, Item
from vfdesk.exams.grading.masked import MaskedField, Picture, Protocol
from vfdesk.exams.grading.scales import Grade
from vfdesk.exams.identity import Eye
from vfdesk.grading.clinic.results import Results, model_names
from vfdesk.grading.clinic.sketches import example_of
from vfdesk.grading.clinic.tables import by_case
from vfdesk.perimetry.grids import Floats, Grid
from vfdesk.phrases import joined, phrase
from vfdesk.plots.arrangement import PlotRow, even_row
from vfdesk.plots.colour_scale import SENSITIVITY
from vfdesk.plots.grid_layout import GridLayout
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.layers import Layer, cells, numbers, whole
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import saved

_TITLES = {MEASURED: "Measured field", RETEST: "Retest", CERTIFICATION: "Certification field"}


def _on_grid(field: MaskedField, grid: Grid) -> Floats:
    values_db = np.full(len(grid), np.nan)
    values_db[~grid.blind_spot] = field
    return values_db


def shaded_cells(field: MaskedField, grid: Grid) -> Layer:
    return cells(SENSITIVITY.colours(_on_grid(field, grid)))


def voronoi_plot(field: MaskedField, protocol: Protocol, panel: Panel) -> GridPlot:
    """Drawn to scale, since grades go by area. With values, the centre of G is magnified to fit them."""
    grid, values_db = protocol.grid, _on_grid(field, protocol.grid)
    texts = whole(values_db)
    above = (numbers(texts, SENSITIVITY.colours(values_db)),) if protocol.shows_values else ()
    below = (shaded_cells(field, grid),)
    return GridPlot(panel, grid, Eye.RIGHT, below, above, SENSITIVITY, spread=protocol.shows_values)


def picture_plot(picture: Picture, protocol: Protocol) -> PlotRow:
    titles = ("Field A", "Field B") if len(picture) > 1 else ("Field",)
    kind = phrase("{} {} · drawn as a right eye", protocol.decibels.value, protocol.pattern)
    panels = (Panel(title, None, kind) for title in titles)
    return even_row([voronoi_plot(f, protocol, panel) for f, panel in zip(picture, panels, strict=True)])


def case_plot(results: Results, case: Case, as_graded: bool = False, only_changed: bool = False) -> PlotRow:
    """Each field of a case, named, over its final grade. `only_changed` skips those shown as they are."""
    record, plots = results.record, []
    items = by_case(item for item in record.shown if item.case == case and not item.is_repeat)
    true = bool(items[0].true_picture) and not as_graded
    pictures = {item.sources: item.true_picture if true else item.picture for item in items}
    fields = {s: field for pair in pictures.items() for s, field in zip(*pair, strict=True)}
    graded = {max(i.sources, key=abs): i for i in items if len(i.sources) == 1 or MEASURED in i.sources}
    changed = {
        source
        for item in items
        for source, shown, own in zip(item.sources, item.picture, item.true_picture, strict=False)
        if shown != own
    }
    for source in sorted(changed if only_changed else fields, key=lambda source: (source < MEASURED, source)):
        model = model_names(record)[source - 1] if source > MEASURED else ""
        parts = ("mirrored" * (case.eye is Eye.LEFT), "true values" if true else "as graded")
        verdict = _verdict(results, graded[source]) if source in graded else ""
        captions = (verdict, joined(" · ", filter(None, parts)))
        panel = Panel(_TITLES.get(source, "Estimate"), case.eye, model or " ", captions, source > MEASURED)
        plots.append(voronoi_plot(fields[source], record.round.protocol, panel))
    return even_row(plots)


def _verdict(results: Results, item: Item) -> str:
    if (verdict := results.verdicts.get(item.number)) is None:
        assert item.computed_grade is not None
        return phrase("Reference grade: {}", grade_in_words(results.record, item, item.computed_grade))
    if verdict.grade is None:
        return phrase("No final grade: {}", verdict.basis.value)
    return f"{grade_in_words(results.record, item, verdict.grade)} ({verdict.basis.value})"


@dataclass(frozen=True, slots=True)
class ExamplePlot:
    """A grade's example, small and without a frame."""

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
