"""How an acuity model's estimates agree with measured acuities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from vfdesk.modelling.training.evaluation import Evaluation
from vfdesk.plots.evaluation import Line, Scatter, bland_altman
from vfdesk.plots.panel import Panel, Plot
from vfdesk.subjects.acuity.training.scores import measured_letters


def acuity_plots(evaluation: Evaluation, metrics: Mapping[str, Any]) -> dict[str, Plot]:
    measured, estimated = measured_letters(evaluation.examples), evaluation.answers["letters"]
    panel = Panel(
        "Acuity, letters", None, "Estimated (up) against measured", ("Equality, and 10 letters off",)
    )
    lines: list[Line] = [((0, 0), (100, 100), Qt.PenStyle.SolidLine)]
    lines += [((0, 10), (90, 100), Qt.PenStyle.DashLine), ((10, 0), (100, 90), Qt.PenStyle.DashLine)]
    bias, spread = metrics["bias"], 1.96 * float(np.std(estimated - measured))
    limits = {"ms_bias": bias, "ms_lower_limit": bias - spread, "ms_upper_limit": bias + spread}
    return {
        "scatter": Scatter(panel, measured, estimated, (0, 100, 0, 100), lines),
        "bland-altman": bland_altman(measured, estimated, 100, limits, "letters"),
    }
