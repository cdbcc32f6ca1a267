"""The labels and the table that every model of a visual field has."""

from vfdesk.clinic.model_text.figure import Labels, Metrics, TextTable, figure

FIELD_LABELS: Labels = {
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
    "interval_width": ("Width of a point's interval, dB", ".1f"),
    "ms_interval_width": ("Width of MS's interval, dB", ".1f"),
    "template_mae": ("MAE of a template made from its own mean, dB", ".2f"),
    "mae_less_template": ("MAE less that template's, dB", "+.2f"),
    "hemifield_slope": ("Hemifield difference: slope on the measured one", ".2f"),
    "hemifield_coverage": ("… inside its 90% interval", ".1%"),
    "superior_found": ("Superior loss of over 5 dB: side found", ".0%"),
    "inferior_found": ("Inferior loss of over 5 dB: side found", ".0%"),
    "side_brier": ("Chance of the worse side: Brier score (a coin has 0.25)", ".3f"),
}


def groups_table(metrics: Metrics) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (
            f"{grouping.capitalize()}: {name}",
            str(group["patients"]),
            figure(group, "mae", ".2f"),
            figure(group, "baseline_mae", ".2f"),
            figure(group, "ms_bias", "+.1f"),
            figure(group, "coverage", ".0%", False),
        )
        for grouping, groups in metrics.get("groups", {}).items()
        for name, group in groups.items()
    ]
    return TextTable(("Group", "Patients", "MAE, dB", "Baseline", "MS bias, dB", "Coverage"), rows)
