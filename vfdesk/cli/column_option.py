"""The option that says what a table's column is."""

from typing import Annotated

import typer

from vfdesk.cli.output import as_usage_error

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="HEADING=MEANING",
        help='What a table\'s column is, as in "MRN=id" or "Pressure=iop". The library remembers it, '
        'until "Pressure=" takes it back. May be repeated.',
    ),
]


def column_option(given: list[str] | None) -> dict[str, str]:
    from vfdesk.clinic.importing.column_meanings import checked

    parts = [each.rpartition("=") for each in given or ()]
    if not all(mark for _, mark, _ in parts):
        raise typer.BadParameter('give a heading and its meaning, as in "MRN=id"', param_hint="--column")
    with as_usage_error("--column"):
        return checked({heading: meaning.strip().lower() for heading, _, meaning in parts})
