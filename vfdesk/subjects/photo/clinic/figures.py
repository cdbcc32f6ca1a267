"""The figures of the models of photographs, in words."""

from vfdesk.clinic.model_text.field_figures import FIELD_LABELS, groups_table
from vfdesk.clinic.model_text.figure import FigureWording, Labels, Metrics, figure

_GLAUCOMA: Labels = {
    "glaucoma_auc": ("Chance of glaucoma: AUC", ".2f"),
    "glaucoma_brier": ("… Brier score (a coin has 0.25)", ".3f"),
    "sensitivity": ("… sensitivity, in eyes with a field", ".0%"),
    "mild_sensitivity": ("… with a mean loss under 6 dB", ".0%"),
    "moderate_sensitivity": ("… of 6 to 12 dB", ".0%"),
    "severe_sensitivity": ("… of over 12 dB", ".0%"),
    "unmeasured_sensitivity": ("… in eyes without a field", ".0%"),
    "specificity": ("… specificity", ".0%"),
    "md_auc": ("Glaucoma by the estimated MD alone: AUC", ".2f"),
    "healthy_md": ("Median MD of eyes without glaucoma, dB", "+.1f"),
}
_HEATMAP_CHECKS: Labels = {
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


def explanations_text(checks: Metrics) -> str:
    lines = [f"{label}: {figure(checks, key, style)}" for key, (label, style) in _HEATMAP_CHECKS.items()]
    seen = f"{checks['training_patients']} of whom the model was trained on"
    return "\n".join([f"Heatmaps of {checks['eyes']} eyes of {checks['patients']} patients, {seen}", *lines])


FIELD_WORDING = FigureWording(
    FIELD_LABELS | _GLAUCOMA, lambda metrics: [groups_table(metrics)], explanations=explanations_text
)
FINDER_WORDING = FigureWording(
    {
        "found_share": ("Centre within a quarter of the box", ".1%"),
        "miss_boxes": ("Distance from the centre, boxes", ".3f"),
        "side_error_share": ("Error in the box's side", ".1%"),
        "right_side_share": ("Eye told correctly", ".1%"),
        "no_disc_share": ("Refused for want of a disc", ".1%"),
        "eye_unchecked_share": ("Eye not checked", ".1%"),
        "other_eye_share": ("Taken for the other eye", ".1%"),
        "centred_eye_unchecked_share": ("Cut down round the disc: eye not checked", ".1%"),
        "centred_other_eye_share": ("… taken for the other eye", ".1%"),
        "upside_down_share": ("Taken for upside down", ".1%"),
    }
)
OUTLINES_WORDING = FigureWording(
    {
        "disc_dice": ("Disc, Dice", ".3f"),
        "cup_dice": ("Cup, Dice", ".3f"),
        "cup_to_disc_mae": ("Vertical cup-to-disc ratio, MAE", ".3f"),
    }
)
