"""An acuity model's figures in words."""

# Each figure's label and format, in the order shown.
ACUITY_FIGURES = {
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
ACUITY_TABLES = {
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
