"""`vfdesk norms`: lists, builds and removes norms."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output

if TYPE_CHECKING:
    from vfdesk.perimetry.norms import Norms


def norms(
    build: Annotated[
        Path | None, typer.Option(help="Build norms from this field table of healthy eyes.", metavar="TABLE")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What reports call the new norms.")] = None,
    remove: Annotated[str | None, typer.Option(help="Remove the clinic's norms.", metavar="NAME")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the norms in use, or build the clinic's own from its healthy tests."""
    from vfdesk.clinic.norms import adopt_norms, norms_in_use, remove_norms
    from vfdesk.library.library import Library

    if (build is None) != (name is None) or (build and remove):
        raise typer.BadParameter("give either --build with --name, or --remove")
    case_id = build.name if build else remove or "norms"
    with Output(as_json) as output, output.refusing(case_id), Library(library) as opened:
        if build is not None and name is not None:
            typer.echo(adopt_norms(opened, build, name), err=True)
        if remove is not None:
            remove_norms(opened, remove)
        for kept in norms_in_use(opened):
            output.case(_record(kept), f"{kept.scale.value} {kept.grid.name}: {kept.description}")


def _record(norms: "Norms") -> dict[str, Any]:
    return {
        "name": norms.name,
        "source": norms.source,
        "pattern": norms.grid.name,
        "scale": norms.scale.value,
        "people": norms.people,
        "ages": [norms.youngest_years, norms.oldest_years],
    }
