"""An acuity model's figures in words."""

from vfdesk.clinic.model_text.figure import FigureWording, Labels, Metrics, TextTable, figure
from vfdesk.subjects.acuity.results import INPUTS

_LABELS: Labels = {
    "mae": ("MAE, letters", ".2f"),
    "mae_less_median": ("MAE less the baseline's, letters", "+.2f"),
    "rmse": ("RMSE, letters", ".2f"),
    "mse": ("MSE, letters²", ".0f"),
    "r2": ("R²", ".2f"),
    "bias": ("Estimated − measured, letters", "+.2f"),
    "within_10": ("Within 10 letters", ".1%"),
    "coverage": ("Inside the 90% interval", ".1%"),
    "interval_width": ("Width of that interval, letters", ".1f"),
}
# Under each key of the metrics: the first column's heading, and the other columns.
_TABLES = {
    "subsets": ("Inputs", {"mae": ("MAE, letters", ".2f"), "mae_less_all": ("Less that of all", "+.2f")}),
    "acuity_groups": (
        "Group",
        {
            "mae": ("MAE, letters", ".1f"),
            "baseline_mae": ("Baseline", ".1f"),
            "bias": ("Bias, letters", "+.1f"),
            "coverage": ("Coverage", ".0%"),
        },
    ),
}


def _tables(metrics: Metrics) -> list[TextTable]:
    return [
        TextTable(
            (heading, "Patients", *(label for label, _ in columns.values())),
            [
                (
                    name,
                    str(group["patients"]),
                    *(figure(group, k, style) for k, (_, style) in columns.items()),
                )
                for name, group in metrics[key].items()
            ],
        )
        for key, (heading, columns) in _TABLES.items()
        if metrics.get(key)
    ]


WORDING = FigureWording(
    _LABELS,
    _tables,
    network="frames fused by {frame_fusion}, inputs by {fusion}",
    input_units=dict.fromkeys(INPUTS, "B-scans"),
)
