"""`vfdesk adopt`, `unadopt` and `serving`: which models answer for a library."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, aligned

if TYPE_CHECKING:
    from vfdesk.modelling.bundle import Bundle


def adopt(
    model: Annotated[str, typer.Argument(help="A model's name or folder.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a model into the library, and let it serve in place of the released one. Evaluate it first."""
    from vfdesk.clinic import adopting
    from vfdesk.clinic.serving import serving_in
    from vfdesk.library.default_library import open_existing

    with open_existing(library) as opened, Output(as_json) as output, output.refusing(model):
        bundle = serving_in(opened).find(model)
        replaced = [each.card.name for each in adopting.adopt(opened, bundle)]
        text = f"{bundle.card.name} now serves for {bundle.card.duty}, on every workstation of this library."
        if replaced:
            text += f"\nReleased models that no longer serve: {', '.join(replaced)}."
        output.case(_record(bundle, adopted=True) | {"replaces": replaced}, text)


def unadopt(
    which: Annotated[
        str | None, typer.Argument(metavar="MODEL_OR_DUTY", help="As `vfdesk serving` lists them.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Undo every adoption.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go back to the released model. The adopted one stays in the library, and can be adopted again."""
    if bool(which) == everything:
        raise typer.BadParameter("give either a model or a duty, or --all")
    from vfdesk.clinic import adopting
    from vfdesk.library.default_library import open_existing

    with open_existing(library) as opened, Output(as_json) as output, output.refusing(which or "all"):
        undone = adopting.unadopt(opened, which or None)
        for each in undone:
            output.case(
                {"name": each.name, "duty": each.duty}, f"{each.name} no longer serves for {each.duty}."
            )
        if not undone:
            print("No model was adopted.", file=sys.stderr)


def serving(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """List the models that serve, and who adopted them."""
    from vfdesk.clinic.serving import serving_at
    from vfdesk.modelling.serving import is_simulated

    now = serving_at(library)
    with Output(as_json) as output:
        found = []
        for each in now.adopted:
            with output.refusing(each.name):
                found.append((each.bundle, each.name, each.note))
        found += [(b, b.card.name, "") for b in sorted(now.released(), key=lambda b: b.card.duty)]
        rows = [("Duty", "Model", "Evidence", "")]
        for bundle, name, note in found:
            origin = f"adopted {note}" if note else "released"
            origin += ", for simulated patients only" * is_simulated(bundle)
            rows.append(
                (bundle.card.duty, f"{name} {bundle.card.version}", bundle.card.evidence.value, origin)
            )
        heading, *lines = aligned(rows)
        if not as_json:
            print(heading)
        for (bundle, _, note), line in zip(found, lines, strict=True):
            output.case(_record(bundle, adopted=bool(note)), line)


def _record(bundle: "Bundle", adopted: bool) -> dict[str, Any]:
    card = bundle.card
    return {
        "name": card.name,
        "version": card.version,
        "task": card.task,
        "duty": card.duty,
        "evidence": card.evidence.value,
        "adopted": adopted,
    }
