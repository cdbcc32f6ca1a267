"""`vfdesk reproduce`: a paper's comparison on a cohort, beside the paper's own figures."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from vfdesk.console.output import Device, DeviceOption, JsonOption, Output, aligned, as_usage_error
from vfdesk.console.progress import progress_printer
from vfdesk.declarations import declarations

_PAPERS = {name: code for subject in declarations() for name, code in subject.papers.items()}


class Start(StrEnum):
    IMAGENET = "imagenet"
    RANDOM = "random"


def reproduce(
    paper: Annotated[str, typer.Argument(help=f"One of {', '.join(_PAPERS)}.")],
    cohort: Annotated[Path, typer.Option(help="A cohort table, as for training.")],
    out: Annotated[Path, typer.Option(help="For the arms and the plots. Repeat the command to resume.")],
    fields: Annotated[
        Path | None, typer.Option(help="A field table with more tests of the same eyes.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="An arm to train and score; a wrong name lists them all.")
    ] = None,
    seed: Annotated[
        list[int] | None, typer.Option(min=0, max=1_000_000, help="Repeat it to average over seeds.")
    ] = None,
    start_from: Annotated[Start | None, typer.Option(help="imagenet downloads weights.")] = None,
    backbone: Annotated[str | None, typer.Option(help="For the arms that name none.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="For each fold; else each task's own.")] = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Train the arms of a paper's comparison, and score them beside the paper's figures."""
    from vfdesk.modelling.training.reproduction import (
        Reproduction,
        ReproductionSettings,
        trained_arm,
        training_requests,
    )
    from vfdesk.modelling.training.request import one_of

    with as_usage_error():
        declare = resolve_name(_PAPERS[one_of("paper", paper, _PAPERS)])
    comparison, seeds = declare(cohort, fields), sorted(set(seed or [0]))
    tables = [cohort, *filter(None, [fields])]
    settings = ReproductionSettings(
        tables, out, start_from and start_from.value, backbone, epochs, device.value
    )
    with as_usage_error():
        requests = training_requests(comparison, only or (), seeds, settings)
    with Output(as_json) as output:
        refuse = cache(output.rejected)  # once, though every arm refuses the row anew
        for row in comparison.cohort.rejected:
            refuse(row)
        report = progress_printer(as_json)
        bundles = {run: trained_arm(each, comparison, refuse, report) for run, each in requests.items()}
        result = Reproduction(comparison, bundles)
        record = {
            "paper": paper,
            "data": result.data,
            **({"simulated": True} if result.simulated else {}),
            "patients": result.patients,
            "examples": len(result.examples),
            **comparison.cohort.counts,
            "seeds": seeds,
            "limits": comparison.limits,
            "rows": result.rows,
        }

        from vfdesk.paper.pictures import write_png
        from vfdesk.plots.reproduction import reproduction_plots

        record["files"] = [
            str(write_png(out / f"{name}.png", plot, *size_px, 2, simulated=result.simulated))
            for name, (plot, size_px) in reproduction_plots(paper, result).items()
        ]
        output.case(record, _text(record, comparison.measures))


def _text(record: Mapping[str, Any], measures: Mapping[str, str]) -> str:
    lines = [
        f"{record['paper']}, on {record['data'].upper()} data: {record['examples']} examples of "
        f"{record['patients']} patients, cross-validated by patient, with 95% intervals by patient.",
        *record["limits"],
    ]
    for key, title in measures.items():
        table: list[Sequence[str]] = [(title, "here", "by seed", "paper", "less", "difference", "by seed")]
        for row in (row for row in record["rows"] if key in row["figures"]):
            figure = row["figures"][key]
            table.append(
                (
                    row["name"] + " (baseline)" * row["is_baseline"],
                    *_cells(figure, "value", ".3f"),
                    "" if figure["paper"] is None else f"{figure['paper']:.3f}",
                    row["against"] if "difference" in figure else "",
                    *_cells(figure, "difference", "+.3f"),
                )
            )
        lines += ["", *aligned(list(zip(*(c for c in zip(*table, strict=True) if any(c[1:])), strict=True)))]
    return "\n".join([*lines, "", *record["files"]])


def _cells(figure: Mapping[str, Any], name: str, style: str) -> tuple[str, str]:
    """The figure with its interval, and its range over the seeds."""
    if figure.get(name) is None:
        return "", ""
    interval, by_seed = figure[f"{name}_interval"], figure[f"{name}_by_seed"]
    return (
        f"{figure[name]:{style}}"
        + (f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""),
        f"{min(by_seed):{style}} to {max(by_seed):{style}}" if len(set(by_seed)) > 1 else "",
    )
