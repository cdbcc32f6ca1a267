"""Both eyes' acuity as a page and as rows of a report, and a case's heatmaps as files."""

import re
from collections.abc import Iterator
from pathlib import Path

from vfdesk import RESEARCH_NOTICE
from vfdesk.clinic.visits import EyeVisit
from vfdesk.paper.pages import Page
from vfdesk.paper.pictures import write_arrays, write_png
from vfdesk.paper.saving import make_folder
from vfdesk.paper.scope import ReportScope, ValueRows
from vfdesk.paper.spreadsheet import Record, dated_record
from vfdesk.phrases import joined
from vfdesk.plots.arrangement import Column, PlotRow, even_row
from vfdesk.plots.panel import Plot
from vfdesk.subjects.acuity.clinic.charts import acuity_visit
from vfdesk.subjects.acuity.plots.panels import (
    estimate_card,
    heatmap_plot,
    input_plots,
    measured_card,
    top_letters,
)
from vfdesk.subjects.acuity.results import AcuityCase

_COLUMNS = (
    *("measured_acuity", "measured_letters", "measured_logmar"),
    *("estimated_letters", "estimated_low_letters", "estimated_high_letters"),
)


def acuity_records(scope: ReportScope, shown: EyeVisit) -> Iterator[Record]:
    visit = acuity_visit(scope.models, scope.chart, shown.eye, shown.when)
    if visit.measured:
        acuity = visit.measured.acuity
        yield dated_record(shown.eye, "measured acuity", visit.measured.when) | {
            "measured_acuity": acuity.written,
            "measured_letters": None if acuity.letters is None else round(acuity.letters, 1),
            "measured_logmar": None if acuity.logmar is None else round(acuity.logmar, 2),
        }
    if estimate := visit.estimate:
        yield dated_record(shown.eye, "estimated acuity", visit.taken[estimate.inputs_used[0]]) | {
            "estimated_letters": round(estimate.letters, 1),
            "estimated_low_letters": round(estimate.low, 1),
            "estimated_high_letters": round(estimate.high, 1),
            "model": estimate.model.name,
            "model_version": estimate.model.version,
            "inputs_used": joined(" ", estimate.inputs_used),
            "note": joined(" ", (*estimate.notes, *visit.refused_inputs.values(), RESEARCH_NOTICE)),
        }


_CARDS_HEIGHT, _MAPS_HEIGHT, _ESTIMATE_WIDTH = 200, 255, 410


def acuity_pages(scope: ReportScope) -> Iterator[Page]:
    """Gives no page if there is neither a measurement nor an estimate."""
    rows: list[tuple[Plot | None, float | None]] = []
    for shown in scope.visits:
        visit = acuity_visit(scope.models, scope.chart, shown.eye, shown.when)
        if visit.lacks_model and visit.measured:
            rows.append((measured_card(visit), _CARDS_HEIGHT / 2))
        elif visit.estimate or visit.measured:
            cards = PlotRow([(estimate_card(visit), _ESTIMATE_WIDTH), (measured_card(visit), None)])
            rows.append((cards, _CARDS_HEIGHT))
        if visit.estimate and not scope.privacy.hides_identity:  # an image may have a name burnt in
            rows.append((even_row(input_plots(visit)), _MAPS_HEIGHT))
    if rows:
        yield Page("Best-corrected visual acuity", Column(rows))


def write_heatmaps(case: AcuityCase, folder: Path, name: str) -> list[Path]:
    """Writes a picture of each frame, and the arrays. `name` is a user's text, so it is made safe first."""
    make_folder(folder)
    heatmaps, eye, simulated = case.heatmaps, case.eye, case.simulated
    stem, top, files = re.sub(r"[^\w-]", "_", name)[:60], top_letters(heatmaps), []
    for heatmap in heatmaps:
        for frame, number in enumerate(heatmap.frame_numbers):
            plot = heatmap_plot(heatmap, frame, top, eye)
            path = folder / f"{stem}-{heatmap.name}-{number:02}.png"
            files.append(write_png(path, plot, 464, 424, simulated=simulated))
    maps = {heatmap.name: heatmap.shares_letters for heatmap in heatmaps}
    return [*files, write_arrays(folder / f"{stem}.npz", simulated=simulated, **maps)]


VALUE_ROWS = ValueRows(_COLUMNS, acuity_records)
