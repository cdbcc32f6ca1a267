"""`vfdesk derive-norms`: the shipped norms and retest limits, made again from their source tables."""

from pathlib import Path
from typing import Annotated

import typer

from vfdesk.console.output import JsonOption, Output


def derive_norms(
    folder: Annotated[
        Path, typer.Argument(help="Holds norms_24-2.csv, healthy_24-2.csv, retest.csv and so on.")
    ],
    out: Annotated[Path, typer.Option(help="A folder for the files. The norms in use do not change.")],
    shuffles: Annotated[int, typer.Option(min=0, max=10_000, help="Of each stable eye's series.")] = 200,
    as_json: JsonOption = False,
) -> None:
    """Derive the shipped norms from the visualFields tables, and measure their false alarms."""
    from vfdesk.modelling.training.shipped_norms import write_norms

    with Output(as_json) as output, output.refusing(folder.name):
        found = write_norms(folder, out, shuffles)
        healthy, glaucoma = found["hemifield"]["healthy"], found["hemifield"]["glaucoma"]
        lines = [
            f"hemifield {result}: healthy {healthy[result]} of {sum(healthy.values())}, "
            f"glaucoma {glaucoma[result]} of {sum(glaucoma.values())}"
            for result in healthy
        ]
        lines += [f"{name}: {share:.1%}" for name, share in found["false_alarms"].items()]
        output.case(found, "\n".join([*found["files"], *lines]))
