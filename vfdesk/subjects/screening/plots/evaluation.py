"""How a screening model's estimates agree with measured fields, and how true its chances are."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from vfdesk.modelling.training.evaluation import Evaluation
from vfdesk.plots.evaluation import Line, Scatter
from vfdesk.plots.panel import Panel, Plot
from vfdesk.subjects.screening.card import OUTPUTS
from vfdesk.subjects.screening.results import CHANCES, QUANTITIES
from vfdesk.subjects.screening.training.answers import served_values
from vfdesk.subjects.screening.training.cohort import judged_rows, targets_of


def screening_plots(evaluation: Evaluation, metrics: Mapping[str, Any]) -> dict[str, Plot]:
    outputs, judged = OUTPUTS[evaluation.bundle.card.architecture.kind], judged_rows(evaluation.examples)
    measured = targets_of(evaluation.examples, outputs.names)[judged]
    plots: dict[str, Plot] = {}
    for place, key in enumerate(outputs.names[:2]):
        (name, _, unit), pair = (
            QUANTITIES[key],
            (measured[:, place], served_values(evaluation.answers, outputs)[judged, place]),
        )
        low, high = float(np.floor(np.min(pair))) - 1, float(np.ceil(np.max(pair))) + 1
        caption = f"By the {metrics['answered_by'][key]}. The line is equality"
        panel = Panel(f"{name}, {unit.strip()}", None, "Estimated (up) against measured", (caption,))
        equality = ((low, low), (high, high), Qt.PenStyle.SolidLine)
        plots[key] = Scatter(panel, *pair, (low, high, low, high), [equality])
    bands, name = metrics[f"{outputs.chances[0]}_reliability"], CHANCES[outputs.chances[0]]
    stated, happened = (np.array([100 * band[key] for band in bands]) for key in ("stated", "happened"))
    title = f"Calibration of the {metrics['answered_by'][outputs.chances[0]]}, %"
    panel = Panel(title, None, "How often it was so (up), by stated chance", (name,))
    lines: list[Line] = [((0, 0), (100, 100), Qt.PenStyle.DashLine)]
    lines += [
        (start, end, Qt.PenStyle.SolidLine) for start, end in pairwise(zip(stated, happened, strict=True))
    ]
    return plots | {"calibration": Scatter(panel, stated, happened, (0, 100, 0, 100), lines)}
