"""`vfdesk models`: the installed models and their cards."""

from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, aligned
from vfdesk.console.serving_models import find_model

if TYPE_CHECKING:
    from vfdesk.modelling.bundle import Bundle
    from vfdesk.modelling.model_kind import ModelKind

# The card's entries that --json prints. The others are bulky tables.
_PRINTED = (
    *(
        "format",
        "name",
        "version",
        "task",
        "summary",
        "evidence",
        "inputs",
        "input_ranges",
        "input_categories",
    ),
    *("data", "limits", "recipe", "metrics", "glaucoma"),
)


def models(
    name: Annotated[
        str | None, typer.Argument(help="A model's name or folder, to show its whole card.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the installed models, or show one's card."""
    from vfdesk.clinic.model_text.sentences import headline
    from vfdesk.modelling.bundle import installed_folders

    with Output(as_json) as output:
        for wanted in [name] if name else map(str, installed_folders()):
            with output.refusing(wanted):
                bundle = find_model(wanted, library)
                card = bundle.card
                line = f"{card.name} {card.version} ({card.evidence.value}): {card.summary}"
                details = _card_lines(bundle) if name else [f"  {headline(bundle.kind, card.metrics)}"]
                output.case(card.entries(*_PRINTED), "\n".join([line, *details]))


def _card_lines(bundle: "Bundle") -> list[str]:
    from vfdesk.clinic.model_text.card import card_facts, card_figures

    card = bundle.card
    facts = [f"  {name}: {text}" for name, text in card_facts(card)]
    return [
        *facts,
        *(f"  Limit: {limit}" for limit in card.limits),
        "",
        metrics_text(bundle.kind, card_figures(card)),
    ]


def metrics_text(kind: "ModelKind", metrics: dict[str, object]) -> str:
    from vfdesk.clinic.model_text.figure import all_tables
    from vfdesk.clinic.model_text.sentences import scope

    tables = (aligned([table.headings, *table.rows]) for table in all_tables(kind, metrics))
    return "\n\n".join([scope(metrics), *map("\n".join, tables)])
