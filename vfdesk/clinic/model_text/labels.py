"""What each of a model's figures is called."""

from vfdesk.clinic.acuity.figures import ACUITY_FIGURES
from vfdesk.clinic.macula.figures import MACULA_FIGURES
from vfdesk.clinic.model_text.figure import Metrics
from vfdesk.clinic.screening.figures import SCREENING_FIGURES

# Each figure's label and format, in the order shown.
HEATMAP_CHECKS = {
    "masked_peak_db": ("A point's change under a mask at its map's peak, dB", ".2f"),
    "masked_in_disc_box_db": ("… anywhere in the disc's box", ".2f"),
    "masked_anywhere_db": ("… anywhere in view", ".2f"),
    "shuffled_correlation": ("Correlation with the map of shuffled weights", ".2f"),
    "shuffled_strength_correlation": ("… without signs", ".2f"),
    "superior_points_peak_below_share": ("Superior points that peak on the inferior side", ".0%"),
    "superior_points_chance": ("… by chance", ".0%"),
    "inferior_points_peak_above_share": ("Inferior points that peak on the superior side", ".0%"),
    "inferior_points_chance": ("… by chance", ".0%"),
}

_FIGURES = {
    "mae": ("Pointwise MAE, dB", ".2f"),
    "rmse": ("Pointwise RMSE, dB", ".2f"),
    "r2": ("Pointwise R²", ".2f"),
    "ms_mae": ("MS: MAE, dB", ".2f"),
    "ms_rmse": ("MS: RMSE, dB", ".2f"),
    "ms_r2": ("MS: R²", ".2f"),
    "ms_pearson": ("MS: Pearson r", ".2f"),
    "ms_icc": ("MS: ICC(2,1)", ".2f"),
    "ms_bias": ("MS: estimated − measured, dB", "+.2f"),
    "ms_lower_limit": ("MS: lower limit of agreement, dB", "+.1f"),
    "ms_upper_limit": ("MS: upper limit of agreement, dB", "+.1f"),
    "coverage": ("Points inside their 90% interval", ".1%"),
    "ms_coverage": ("MS inside its 90% interval", ".1%"),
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
    **SCREENING_FIGURES,
    **MACULA_FIGURES,
    "peak_from_bundle_deg": ("Occlusion peak from the average bundle, median °", ".0f"),
    "found_share": ("Centre within a quarter of the box", ".1%"),
    "miss_boxes": ("Distance from the centre, boxes", ".3f"),
    "side_error_share": ("Error in the box's side", ".1%"),
    "right_side_share": ("Eye told correctly", ".1%"),
    "disc_dice": ("Disc, Dice", ".3f"),
    "cup_dice": ("Cup, Dice", ".3f"),
    "cup_to_disc_mae": ("Vertical cup-to-disc ratio, MAE", ".3f"),
}


def labels_of(metrics: Metrics) -> dict[str, tuple[str, str]]:
    return ACUITY_FIGURES if metrics.get("unit") == "letters" else _FIGURES
