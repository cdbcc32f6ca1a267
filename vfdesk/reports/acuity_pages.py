"""Both eyes' acuity on one page of a report, and a case's heatmaps as files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from vfdesk.clinic.acuity.charts import acuity_visit
from vfdesk.exams.acuity.estimate import AcuityHeatmap
from vfdesk.exams.identity import Eye
from vfdesk.plots.acuity import estimate_card, heatmap_plot, input_plots, measured_card, top_letters
from vfdesk.plots.arrangement import Column, Row, even_row
from vfdesk.plots.panel import Plot
from vfdesk.reports.pages import Page
from vfdesk.reports.pictures import write_arrays, write_png
from vfdesk.reports.saving import make_folder
from vfdesk.reports.subject import Subject

_CARDS_HEIGHT, _MAPS_HEIGHT, _ESTIMATE_WIDTH = 200, 255, 410


def acuity_pages(subject: Subject) -> Iterator[Page]:
    """None where there is neither a measurement nor an estimate."""
    rows: list[tuple[Plot | None, float | None]] = []
    for reported in subject.eyes:
        visit = acuity_visit(subject.library, subject.chart, reported.visit.eye, reported.visit.when)
        if visit.lacks_model and visit.measured:
            rows.append((measured_card(visit), _CARDS_HEIGHT / 2))
        elif visit.estimate or visit.measured:
            cards = Row([(estimate_card(visit), _ESTIMATE_WIDTH), (measured_card(visit), None)])
            rows.append((cards, _CARDS_HEIGHT))
        if visit.estimate and not subject.privacy.hides_identity:  # an image may have a name burnt in
            rows.append((even_row(input_plots(visit)), _MAPS_HEIGHT))
    if rows:
        yield Page("Best-corrected visual acuity", Column(rows))


def write_heatmaps(heatmaps: Sequence[AcuityHeatmap], eye: Eye | None, folder: Path, name: str) -> list[Path]:
    """A picture of each frame, and the arrays. `name` is a user's text, of which only plain letters stay."""
    make_folder(folder)
    stem, top, files = re.sub(r"[^\w-]", "_", name)[:60], top_letters(heatmaps), []
    for heatmap in heatmaps:
        for frame, number in enumerate(heatmap.frame_numbers):
            plot = heatmap_plot(heatmap, frame, top, eye)
            files.append(write_png(folder / f"{stem}-{heatmap.name}-{number:02}.png", plot, 464, 424))
    maps = {heatmap.name: heatmap.shares_letters for heatmap in heatmaps}
    return [*files, write_arrays(folder / f"{stem}.npz", **maps)]
