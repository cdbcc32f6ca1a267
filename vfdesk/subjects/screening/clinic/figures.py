"""The labels and formats of the screening models' figures, in the order shown."""

Labels = dict[str, tuple[str, str]]

_WRONG, _SAME = "… with 5% wrong responses", "… answers from the same test (flattering)"


def _quantity(key: str, name: str, unit: str) -> Labels:
    return {
        f"{key}_mae": (f"{name}: MAE, {unit}", ".2f"),
        f"{key}_mae_wrong": (_WRONG, ".2f"),
        f"{key}_mae_same_test": (_SAME, ".2f"),
        f"{key}_mae_same_test_wrong": ("… from the same test, 5% wrong", ".2f"),
        f"{key}_coverage": (f"{name} inside its 90% interval", ".1%"),
        f"{key}_coverage_wrong": (_WRONG, ".1%"),
        f"{key}_width": (f"{name}: mean width of the interval, {unit}", ".1f"),
    }


def _chance(key: str, name: str) -> Labels:
    return {
        f"{key}_auc": (f"{name}: AUC", ".3f"),
        f"{key}_auc_wrong": (_WRONG, ".3f"),
        f"{key}_auc_same_test": (_SAME, ".3f"),
        f"{key}_auc_significant": ("… significant slopes only (flattering)", ".3f"),
        f"{key}_brier": (f"{name}: Brier score", ".3f"),
        f"{key}_share": (f"{name}: how often it is so", ".1%"),
    }


CHANCE_NAMES = {
    "hemifield_outside": "Hemifield test outside limits",
    "md_fast": "MD has fallen fast",
    "vfi_fast": "VFI has fallen fast",
}
SCREENING_FIGURES: Labels = {
    **_quantity("md", "MD", "dB"),
    "md_bias_advanced": ("MD below −12 dB: estimated − measured, dB", "+.2f"),
    "md_coverage_advanced": ("… inside its interval", ".1%"),
    **_quantity("psd", "PSD", "dB"),
    **_quantity("vfi", "VFI", "%"),
    **{key: label for name in CHANCE_NAMES.items() for key, label in _chance(*name).items()},
    "td_macro_f1": ("Total deviation map: F1, mean of the classes", ".3f"),
    "td_micro_f1": ("… over all points", ".3f"),
    "pd_macro_f1": ("Pattern deviation map: F1, mean of the classes", ".3f"),
    "pd_micro_f1": ("… over all points", ".3f"),
    **_quantity("md_slope", "Past MD slope", "dB a year"),
    **_quantity("vfi_slope", "Past VFI slope", "% a year"),
}
