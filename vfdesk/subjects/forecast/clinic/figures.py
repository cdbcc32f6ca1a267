"""The figures of a forecast model, in words."""

from vfdesk.clinic.model_text.field_figures import FIELD_LABELS, groups_table
from vfdesk.clinic.model_text.figure import FigureWording, Labels

_LABELS: Labels = {
    "last_field_mae": ("The last field's MAE, dB", ".2f"),
    "mae_less_last_field": ("MAE less the last field's, dB", "+.2f"),
    "mae_less_mean_field": ("MAE less the baseline's, dB", "+.2f"),
    "worsened_mae": ("Eyes that fell by over 3 dB: MAE, dB", ".2f"),
    "worsened_last_field_mae": ("… the last field's MAE, dB", ".2f"),
    "worsened_ms_bias": ("… MS: forecast − measured, dB", "+.2f"),
    "worsened_coverage": ("… points inside their interval", ".1%"),
    "worsened_ms_coverage": ("… MS inside its interval", ".1%"),
    "far_mae": ("3 years ahead or more, from fewer tests: MAE, dB", ".2f"),
    "far_coverage": ("… points inside their interval", ".1%"),
    "far_ms_coverage": ("… MS inside its interval", ".1%"),
    "loss_brier": ("Chance of losing 5 dB: Brier score", ".3f"),
    "loss_auc": ("… AUC", ".2f"),
    "loss_calibration_error": ("… gap between stated and observed", ".1%"),
}

WORDING = FigureWording(FIELD_LABELS | _LABELS, lambda metrics: [groups_table(metrics)])
