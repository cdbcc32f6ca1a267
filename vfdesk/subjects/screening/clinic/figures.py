"""The figures of the screening models, in words."""

from vfdesk.clinic.model_text.figure import FigureWording, Labels, Metrics, TextTable, figure
from vfdesk.subjects.screening.results import SHORT_NAMES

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
        f"{key}_auc_bare_count": ("… beside the bare count, not looked up", ".3f"),
        f"{key}_brier": (f"{name}: Brier score", ".3f"),
        f"{key}_share": (f"{name}: how often it is so", ".1%"),
    }


_CHANCE_NAMES = {
    "hemifield_outside": "Hemifield test outside limits",
    "md_fast": "MD has fallen fast",
    "vfi_fast": "VFI has fallen fast",
}
_LABELS: Labels = {
    **_quantity("md", "MD", "dB"),
    "md_bias_advanced": ("MD below −12 dB: estimated − measured, dB", "+.2f"),
    "md_coverage_advanced": ("… inside its interval", ".1%"),
    **_quantity("psd", "PSD", "dB"),
    **_quantity("vfi", "VFI", "%"),
    **{key: label for name in _CHANCE_NAMES.items() for key, label in _chance(*name).items()},
    "worse_half": ("Finds the worse half, upper or lower", ".1%"),
    "worse_half_commoner": ("… beside a count alone, which names the commoner half", ".1%"),
    "td_level_error": ("Total deviation map: mean error, in levels", ".3f"),
    "pd_level_error": ("Pattern deviation map: mean error, in levels", ".3f"),
    "td_macro_f1": ("Total deviation map: F1, mean of the classes", ".3f"),
    "td_micro_f1": ("… over all points", ".3f"),
    "pd_macro_f1": ("Pattern deviation map: F1, mean of the classes", ".3f"),
    "pd_micro_f1": ("… over all points", ".3f"),
    **_quantity("md_slope", "Past MD slope", "dB a year"),
    **_quantity("vfi_slope", "Past VFI slope", "% a year"),
}


_DECIDING = {"mae": "MAE", "brier": "Brier score", "level_error": "mean error in levels"}


def _contest_table(metrics: Metrics) -> TextTable:
    """The differences that decide which answers, and those of the figures that decide nothing."""
    rows: list[tuple[str, ...]] = [
        (
            f"{SHORT_NAMES[name]}: {label}",
            figure(metrics, key, "+.4f"),
            f"the {answerer}" * (kind in _DECIDING),
        )
        for name, answerer in metrics.get("answered_by", {}).items()
        for kind, label in (_DECIDING | {"auc": "AUC", "micro_f1": "F1 over all points"}).items()
        if (key := f"{name}_{kind}_difference") in metrics
    ]
    return TextTable(("Network − baseline", "Paired difference", "Users get"), rows)


def _reliability_table(metrics: Metrics) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (name, str(band["examples"]), figure(band, "stated", ".0%"), figure(band, "happened", ".0%"))
        for key, name in _CHANCE_NAMES.items()
        for band in metrics.get(f"{key}_reliability", ())
    ]
    return TextTable(("Chance, as users get it", "Examples", "Stated", "It was so"), rows)


def _archetypes_table(metrics: Metrics) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (
            f"Archetype {number}",
            str(decline["tests_above"]),
            *(figure(decline, key, "+.2f") for key in ("slope_above", "slope_others", "difference")),
        )
        for number, decline in enumerate(metrics.get("archetypes", ()), start=1)
    ]
    return TextTable(("Later MD slope, dB a year", "Tests", "Share over 1/7", "Others", "Difference"), rows)


_TABLES = (_contest_table, _reliability_table, _archetypes_table)
WORDING = FigureWording(_LABELS, lambda metrics: [table(metrics) for table in _TABLES])
