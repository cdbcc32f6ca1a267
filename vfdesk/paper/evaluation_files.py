"""An evaluation's plots as picture files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vfdesk.modelling.training.evaluation import Evaluation
from vfdesk.paper.pictures import write_png
from vfdesk.paper.saving import make_folder
from vfdesk.plots.evaluation import agreement_plots


def write_evaluation_plots(evaluation: Evaluation, metrics: Mapping[str, Any], folder: Path) -> list[Path]:
    make_folder(folder)
    plots = agreement_plots(evaluation, metrics)
    return [write_png(folder / f"{name}.png", plot, 440, 440, 2) for name, plot in plots.items()]
