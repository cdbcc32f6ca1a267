"""An evaluation's plots as picture files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vfdesk.plots.evaluation import agreement_plots
from vfdesk.reports.pictures import write_png
from vfdesk.reports.saving import make_folder
from vfdesk.training.evaluation import Evaluation


def write_evaluation_plots(evaluation: Evaluation, metrics: Mapping[str, Any], folder: Path) -> list[Path]:
    make_folder(folder)
    plots = agreement_plots(evaluation, metrics)
    return [write_png(folder / f"{name}.png", plot, 440, 440, 2) for name, plot in plots.items()]
