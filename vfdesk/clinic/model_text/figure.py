"""A model's figures as text and as tables, in the words that its kind gives them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from vfdesk.errors import RefusalError
from vfdesk.log import log_crash, log_file
from vfdesk.modelling.model_kind import ModelKind
from vfdesk.phrases import phrase

Metrics = dict[str, Any]
Labels = dict[str, tuple[str, str]]  # each figure's label and format by its key, in the order shown


@dataclass(frozen=True, slots=True)
class TextTable:
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class FigureWording:
    """How one kind of model is described."""

    labels: Labels  # the first that a model has is its headline
    tables: Callable[[Metrics], list[TextTable]] = lambda _: []  # shown after the labelled figures
    comparison: Callable[[str, Metrics], str] | None = None  # for a paired difference that is not of the MAE
    explanations: Callable[[Metrics], str] = str  # for the figures of the kind's `explanation_check`
    network: str = ""  # says more than the backbone does; the recipe's entries are filled in
    input_units: Mapping[str, str] = field(default_factory=dict)  # of the card's `input_ranges`


def wording_of(kind: ModelKind) -> FigureWording:
    return resolve_name(kind.wording)


def figure(metrics: Metrics, key: str, style: str, with_interval: bool = True) -> str:
    if key not in metrics:
        return ""
    if metrics[key] is None:
        return "undefined"
    style = style.replace(".", "z.")  # no sign on what rounds to zero
    interval = metrics.get(f"{key}_interval") if with_interval else None
    text = f"{metrics[key]:{style}}" + (
        f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    )
    return text.replace("-", "−")


@contextmanager
def refusing_damaged_figures() -> Iterator[None]:
    """A card's figures and recipe are free-form JSON that opening it does not check, so any may be wrong."""
    try:
        yield
    except (LookupError, ValueError, OverflowError, StopIteration) as error:
        raise RefusalError("The figures on a model's card are damaged", "Copy its folder again") from error
    except (TypeError, AttributeError) as error:  # a value of the wrong type, or a fault of vfdesk's own
        log_crash(error)
        raise RefusalError(
            "The figures on a model's card cannot be shown, through a fault in the card or in vfdesk",
            phrase("Copy its folder again. If that does not help, report it with {}", log_file()),
        ) from error


@refusing_damaged_figures()
def all_tables(kind: ModelKind, metrics: Metrics) -> list[TextTable]:
    wording = wording_of(kind)
    rows: list[tuple[str, ...]] = [
        (name, figure(metrics, key, style), figure(metrics["baseline"], key, style, False))
        for key, (name, style) in wording.labels.items()
        if key in metrics
    ]
    tables = (TextTable(("Figure", "Model", "Baseline"), rows), *wording.tables(metrics))
    return [table for table in tables if table.rows]
