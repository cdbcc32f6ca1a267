"""A model's card and figures in words, for the window and the command line alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from vfdesk.clinic.acuity.figures import ACUITY_FIGURES, ACUITY_TABLES
from vfdesk.clinic.macula.figures import MACULA_FIGURES, macula_tables, norms_comparison_text
from vfdesk.clinic.screening.figures import CHANCE_NAMES, SCREENING_FIGURES
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import INPUT_LABELS, Evidence
from vfdesk.exams.history import ITEM_LABELS, MEASUREMENTS
from vfdesk.inference.card import Card

Metrics = dict[str, Any]

_EVIDENCE = {
    Evidence.CLINICAL: "clinical: trained and tested on real patients",
    Evidence.DERIVED: "derived: its inputs were computed from real tests",
    Evidence.SIMULATED: "simulated: it says nothing of real eyes",
}
_FUSIONS = "frames fused by {frame_fusion}, inputs by {fusion}"
# Each figure's label and format, in the order shown.
_HEATMAP_CHECKS = {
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


@dataclass(frozen=True, slots=True)
class TextTable:
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]


def figure(metrics: Metrics, key: str, style: str, with_interval: bool = True) -> str:
    if key not in metrics:
        return ""
    if metrics[key] is None:
        return "undefined"
    interval = metrics.get(f"{key}_interval") if with_interval else None
    text = f"{metrics[key]:{style}}" + (
        f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    )
    return text.replace("-", "−")


def _labels(metrics: Metrics) -> dict[str, tuple[str, str]]:
    return ACUITY_FIGURES if metrics.get("unit") == "letters" else _FIGURES


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """A card's figures and recipe differ from task to task, so opening it does not check them."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, StopIteration) as error:
        raise RefusalError("The figures on a model's card are damaged", "Copy its folder again") from error


@_refusing_damage()
def headline(metrics: Metrics) -> str:
    key = next(key for key in _labels(metrics) if key in metrics)
    name, style = _labels(metrics)[key]
    return f"{name}: {figure(metrics, key, style)}; baseline {figure(metrics['baseline'], key, style, False)}"


@_refusing_damage()
def scope(metrics: Metrics) -> str:
    text = (
        f"{metrics['examples']} examples of {metrics['eyes']} eyes of {metrics['patients']} patients; "
        f"{metrics['method']}. Intervals are 95%, by patient. The baseline is {metrics['baseline']['name']}."
    )
    if "note" in metrics:
        text += f" {metrics['note']}"
    if metrics["training_patients_left_out"]:
        text += (
            f" Left out, as the model was trained on them: {metrics['training_patients_left_out']} patients."
        )
    return text + (f" Refused and not scored: {metrics['refused']} rows." if metrics["refused"] else "")


def figures_table(metrics: Metrics) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (name, figure(metrics, key, style), figure(metrics["baseline"], key, style, False))
        for key, (name, style) in _labels(metrics).items()
        if key in metrics
    ]
    return TextTable(("Figure", "Model", "Baseline"), rows)


def _trials_table(metrics: Metrics) -> TextTable:
    """A policy's MAE beside its sources', as given and with one of them spoilt."""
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


def _reliability_table(metrics: Metrics) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (name, str(band["examples"]), figure(band, "stated", ".0%"), figure(band, "happened", ".0%"))
        for key, name in CHANCE_NAMES.items()
        for band in metrics.get(f"{key}_reliability", ())
    ]
    return TextTable(("Chance", "Examples", "Stated", "It was so"), rows)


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


def _acuity_tables(metrics: Metrics) -> list[TextTable]:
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
        for key, (heading, columns) in ACUITY_TABLES.items()
        if metrics.get(key)
    ]


@_refusing_damage()
def all_tables(metrics: Metrics) -> list[TextTable]:
    makers = (figures_table, _trials_table, groups_table, _reliability_table, _archetypes_table)
    macular = [TextTable(headings, rows) for headings, *rows in macula_tables(metrics, figure) if rows]
    return [table for make in makers if (table := make(metrics)).rows] + macular + _acuity_tables(metrics)


def comparison_text(name: str, comparison: Metrics) -> str:
    if comparison.get("is_itself"):
        return f"No other model is in use, to compare {name} with. Its baseline is among the figures."
    if "mae" not in comparison:
        return norms_comparison_text(name, comparison, figure)
    other, interval = comparison["other"], comparison["mae_difference_interval"]
    if interval is None or interval[0] <= 0 <= interval[1]:
        verdict = "Neither is shown to be better."
    else:
        verdict = f"{name} is {'better' if interval[1] < 0 else 'worse'}."
    unit = comparison.get("unit", "dB")
    text = (
        f"On the same {comparison['examples']} examples of {comparison['patients']} patients, "
        f"{name} has an MAE of {comparison['mae']:.2f} {unit} "
        f"and {other} of {comparison['other_mae']:.2f} {unit}: "
        f"a paired difference of {figure(comparison, 'mae_difference', '+.2f')} {unit}. {verdict}"
    )
    if "instead_of" in comparison:
        text = f"{comparison['instead_of']} estimates another kind of field, so it cannot be scored. {text}"
    if comparison["severe_bias"] is None:
        return text
    biases = (figure(comparison, key, "+.1f") for key in ("severe_bias", "other_severe_bias"))
    return text + " In eyes under 15 dB their errors in mean sensitivity are {} and {} dB.".format(*biases)


def explanations_text(checks: Metrics) -> str:
    lines = [f"{label}: {figure(checks, key, style)}" for key, (label, style) in _HEATMAP_CHECKS.items()]
    seen = f"{checks['training_patients']} of whom the model was trained on"
    return "\n".join([f"Heatmaps of {checks['eyes']} eyes of {checks['patients']} patients, {seen}", *lines])


@_refusing_damage()
def card_facts(card: Card) -> list[tuple[str, str]]:
    data, target = card.data, card.target
    ages = (
        "{:.0f} to {:.0f} years, median {:.0f}".format(*(data.ages_years[i] for i in (0, 2, 1)))
        if data.ages_years
        else ""
    )
    facts = {
        "Task": f"{card.task}: {card.summary[0].lower()}{card.summary[1:]}",
        "Evidence": _EVIDENCE[card.evidence],
        "Estimates": f"{target.scale.value} {target.pattern} fields" if target else "",
        "Inputs": ", ".join(_input_text(card, name) for name in card.inputs),
        "Trained on": f"{data.examples} examples of {data.eyes} eyes of {data.patients} patients",
        "Ages": ages or "not recorded",
        "Cameras": ", ".join(f"{name} ({count} images)" for name, count in data.cameras.items()),
        "OCT device": ", ".join(card.input_categories.get("oct_device", [""]) or ["not recorded"]),
        "Diagnoses": ", ".join(f"{name} ({count} eyes)" for name, count in data.diagnoses.items()),
        "Data": data.credit,
        "Recipe": ", ".join(
            filter(
                None,
                (
                    card.recipe["backbone"],
                    _FUSIONS.format(**card.recipe) if card.acuity else "",
                    f"{card.recipe['epochs']} epochs from {card.recipe['started_from']}",
                ),
            )
        )
        if "epochs" in card.recipe
        else "",
    }
    return [(name, text) for name, text in facts.items() if text]


def _input_text(card: Card, name: str) -> str:
    label = (ITEM_LABELS | INPUT_LABELS).get(name, name)
    if name in card.input_ranges:
        lowest, highest = card.input_ranges[name]
        unit = f" {MEASUREMENTS[name].unit}" if name in MEASUREMENTS else " µm" * name.startswith("rnfl_")
        unit = " B-scans" if card.acuity else unit
        return f"{label} ({lowest:g} to {highest:g}{unit})"
    return f"{label} ({'/'.join(card.input_categories[name])})" if name in card.input_categories else label
