"""The binocular field."""

from dataclasses import replace

import numpy as np

from vfdesk.exams.identity import Eye
from vfdesk.perimetry.field import Field
from vfdesk.plots.fields import FieldStyle, field_plot, kind_label
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.panel import Panel

_POOR_DB = 10.0


def binocular_plot(field: Field, style: FieldStyle) -> GridPlot:
    poor = f"{(field.db < _POOR_DB).sum()} of {np.isfinite(field.db).sum()} points under {_POOR_DB:g} dB"
    captions = (
        f"MS {np.nanmean(field.db):.1f} dB · {poor}",
        "The better eye at each place. Not a test, and not for judging fitness to drive",
    )
    panel = Panel("Binocular field", None, f"{kind_label(field)} · as the patient sees it", captions)
    return replace(
        field_plot(field, Eye.RIGHT, style, panel), tips=(), marks_blind_spot=False, has_two_eyes=True
    )
