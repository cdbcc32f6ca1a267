"""A model's figures as tables of text."""

from dataclasses import dataclass

from vfdesk.clinic.model_text.figure import Metrics, figure, refusing_damage
from vfdesk.clinic.model_text.labels import labels_of
from vfdesk.subjects.acuity.clinic.figures import ACUITY_TABLES
from vfdesk.subjects.macula.clinic.figures import macula_tables
from vfdesk.subjects.screening.clinic.figures import CHANCE_NAMES


@dataclass(frozen=True, slots=True)
class TextTable:
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]


def figures_table(metrics: Metrics) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (name, figure(metrics, key, style), figure(metrics["baseline"], key, style, False))
        for key, (name, style) in labels_of(metrics).items()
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


@refusing_damage()
def all_tables(metrics: Metrics) -> list[TextTable]:
    makers = (figures_table, _trials_table, groups_table, _reliability_table, _archetypes_table)
    macular = [TextTable(headings, rows) for headings, *rows in macula_tables(metrics) if rows]
    return [table for make in makers if (table := make(metrics)).rows] + macular + _acuity_tables(metrics)
