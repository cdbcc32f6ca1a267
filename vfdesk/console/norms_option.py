"""The option that lets a command use the clinic's own norms."""

from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.output import Output
from vfdesk.errors import RefusalError

if TYPE_CHECKING:
    from vfdesk.perimetry.norms import Norms

ClinicNormsOption = Annotated[
    bool, typer.Option("--clinic-norms", help="Use the norms kept in the library, as the window does.")
]


def norms_for_command(wanted: bool, location: str | None, output: Output) -> list["Norms"]:
    """Ends the command if norms were asked for and there are none: other norms would mislead."""
    if not wanted:
        return []
    from vfdesk.clinic.norms import clinic_norms
    from vfdesk.library.library import Library

    refusal = RefusalError("The library holds no norms", "Build them with vfdesk norms --build")
    try:
        with Library(location) as library:
            if kept := clinic_norms(library):
                return kept
    except RefusalError as unopened:
        refusal = unopened
    output.refusal("norms", refusal)
    raise typer.Exit(1)
