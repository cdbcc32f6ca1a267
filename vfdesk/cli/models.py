"""`vfdesk models`: the installed models and their cards."""

from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, aligned
from vfdesk.console.serving_models import find_model

if TYPE_CHECKING:
    from vfdesk.modelling.card import Card

_BULKY = {"calibration", "training_patients", "checksums", "borrowed", "sources", "architecture", "target"}
_BULKY |= {"forecast_calibration", "screening", "acuity"}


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
                card = find_model(wanted, library).card
                line = f"{card.name} {card.version} ({card.evidence.value}): {card.summary}"
                text = (
                    "\n".join([line, *_card_lines(card)]) if name else f"{line}\n  {headline(card.metrics)}"
                )
                output.case(card.model_dump(mode="json", exclude=_BULKY), text)


def _card_lines(card: "Card") -> list[str]:
    from vfdesk.clinic.model_text.card import card_facts

    facts = [f"  {name}: {text}" for name, text in card_facts(card)]
    return [*facts, *(f"  Limit: {limit}" for limit in card.limits), "", metrics_text(card.metrics)]


def metrics_text(metrics: dict[str, object]) -> str:
    from vfdesk.clinic.model_text.sentences import scope
    from vfdesk.clinic.model_text.tables import all_tables

    tables = (aligned([table.headings, *table.rows]) for table in all_tables(metrics))
    return "\n\n".join([scope(metrics), *map("\n".join, tables)])
