"""The figures of the models that take OCT, in words."""

from vfdesk.clinic.model_text.field_figures import FIELD_LABELS, groups_table
from vfdesk.clinic.model_text.figure import FigureWording, Labels, Metrics, TextTable, figure
from vfdesk.exams.scan import RNFL_INPUTS

_LABELS: Labels = {
    "humphrey_md_mae": ("As a 24-2, against Humphrey MD: MAE, dB", ".2f"),
    "humphrey_md_bias": ("… estimated − measured, dB", "+.2f"),
    "humphrey_md_coverage": ("… inside its 90% interval", ".1%"),
    "humphrey_md_curve_mae": ("… MAE of the median of the 40 nearest thicknesses", ".2f"),
    "peak_from_bundle_deg": ("Occlusion peak from the average bundle, median °", ".0f"),
}


def _trials_table(metrics: Metrics) -> TextTable:
    """A policy's MAE beside its sources', with both as given and with one of them spoilt."""
    rows: list[tuple[str, ...]] = [
        (
            f"{name[0].upper()}{name[1:]}",
            *(figure(trial, f"{key}_mae", ".2f", False) for key in ("image", "oct", "soft", "hard")),
            figure(trial, "choice", ".0%", False),
            figure(trial, "soft_rise", "+.0%", False),
            figure(trial, "soft_less_good_source", "+.2f"),
        )
        for name, trial in metrics.get("trials", {}).items()
    ]
    headings = (
        "Trial; MAE, dB",
        "Image",
        "OCT",
        "Soft",
        "Hard",
        "OCT's weight",
        "Rise",
        "Soft − good source",
    )
    return TextTable(headings, rows)


WORDING = FigureWording(
    FIELD_LABELS | _LABELS,
    lambda metrics: [_trials_table(metrics), groups_table(metrics)],
    input_units=dict.fromkeys(RNFL_INPUTS, "µm"),
)
