"""The binocular field."""

from dataclasses import replace

import numpy as np

from vfdesk.exams.identity import Eye
from vfdesk.perimetry.field import Field
from vfdesk.phrases import phrase
from vfdesk.plots.fields import FieldStyle, field_plot, kind_label
from vfdesk.plots.grid_plot import GridPlot
from vfdesk.plots.panel import Panel

_POOR_DB = 10.0


def binocular_plot(field: Field, style: FieldStyle) -> GridPlot:
    poor = phrase(
        "{} of {} points under {:g} dB", (field.db < _POOR_DB).sum(), np.isfinite(field.db).sum(), _POOR_DB
    )
    captions = (
        phrase("MS {:.1f} dB · {}", np.nanmean(field.db), poor),
        "The better eye at each place. Not a test, and not for judging fitness to drive",
    )
    panel = Panel("Binocular field", None, phrase("{} · as the patient sees it", kind_label(field)), captions)
    return replace(
        field_plot(field, Eye.RIGHT, style, panel), tips=(), marks_blind_spot=False, has_two_eyes=True
    )
