"""`vfdesk simulate`: a cohort of simulated patients."""

from pathlib import Path
from typing import Annotated

import typer

from vfdesk.console.output import JsonOption, Output
from vfdesk.console.progress import progress_printer


def simulate(
    patients: Annotated[int, typer.Option(min=1, max=50_000, help="Each has two eyes.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    visits: Annotated[
        int, typer.Option(min=1, max=20, help="Yearly field tests. The first and every fourth have a scan.")
    ] = 5,
    macula: Annotated[
        bool, typer.Option("--macula", help="Write GCIPL maps and repeated fields instead, of one eye each.")
    ] = False,
    acuity: Annotated[
        bool, typer.Option("--acuity", help="Write macular and disc OCT, photographs and acuities instead.")
    ] = False,
    folds: Annotated[int, typer.Option(min=2, max=10, help="For training, by patient.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=1_000_000, help="The same seed gives the same files.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Write simulated ring scans, 24-2 fields and follow-up, marked as simulated."""
    from vfdesk.subjects.acuity.training.simulator import write_acuity_cohort
    from vfdesk.subjects.macula.training.simulator import write_macular_cohort
    from vfdesk.subjects.oct.training.simulator import write_cohort

    if macula and acuity:
        raise typer.BadParameter("give --macula or --acuity, not both")
    if acuity:
        tables = write_acuity_cohort(out, patients, folds, seed, progress_printer(as_json))
    elif macula:
        tables = write_macular_cohort(out, patients, folds, seed, progress_printer(as_json))
    else:
        tables = write_cohort(out, patients, visits, folds, seed, progress_printer(as_json))
    with Output(as_json) as output:
        output.case(
            {name: str(path) for name, path in tables.items()} | {"patients": patients, "simulated": True},
            "\n  ".join([f"{patients} SIMULATED patients are in", *map(str, tables.values())]),
        )
