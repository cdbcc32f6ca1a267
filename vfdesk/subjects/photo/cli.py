"""`vfdesk grape-tables`."""

from pathlib import Path
from typing import Annotated

import typer

from vfdesk.console.output import JsonOption, Output


def grape_tables(
    folder: Annotated[Path, typer.Argument(help="Holds visits.csv, eyes.csv and photos/.")],
    out: Annotated[Path, typer.Option(help="A folder for the tables.")],
    as_json: JsonOption = False,
) -> None:
    """Turn the GRAPE data set into cohort, field and history tables."""
    from vfdesk.subjects.photo.training.grape import write_tables

    with Output(as_json) as output, output.refusing(folder.name):
        tables = write_tables(folder, out)
        output.case({path.stem: str(path) for path in tables}, "\n".join(map(str, tables)))
