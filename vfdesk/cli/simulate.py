"""`vfdesk simulate`: a cohort of simulated patients."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from vfdesk.cli.declared_options import flag, valued, with_parameters
from vfdesk.console.output import JsonOption, Output
from vfdesk.console.progress import progress_printer
from vfdesk.declarations import declarations

_SIMULATIONS = {each.flag: each for subject in declarations() for each in subject.simulations}


@with_parameters(
    [
        *(valued(option) for each in _SIMULATIONS.values() for option in each.options),
        *(flag(name, each.help) for name, each in _SIMULATIONS.items() if name),
    ]
)
def simulate(
    patients: Annotated[int, typer.Option(min=1, max=50_000, help="Each has two eyes.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    *,
    folds: Annotated[int, typer.Option(min=2, max=10, help="For training, by patient.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=1_000_000, help="The same seed gives the same files.")] = 0,
    as_json: JsonOption = False,
    **declared: Any,
) -> None:
    """Write simulated ring scans, 24-2 fields and follow-up, marked as simulated."""
    flags = [name for name in _SIMULATIONS if declared.get(name)]
    if len(flags) > 1:
        raise typer.BadParameter(f"give --{flags[0]} or --{flags[1]}, not both")
    chosen = _SIMULATIONS[flags[0] if flags else ""]
    own = {option.name: declared[option.name] for option in chosen.options}
    tables = resolve_name(chosen.write)(
        out=out, patients=patients, folds=folds, seed=seed, report=progress_printer(as_json), **own
    )
    with Output(as_json) as output:
        output.case(
            {name: str(path) for name, path in tables.items()} | {"patients": patients, "simulated": True},
            "\n  ".join([f"{patients} SIMULATED patients are in", *map(str, tables.values())]),
        )
