"""`vfdesk train`: a model bundle from a cohort table."""

import os
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.cli.declared_options import valued, with_parameters
from vfdesk.cli.models import metrics_text
from vfdesk.console.output import (
    Device,
    DeviceOption,
    JsonOption,
    LibraryOption,
    Output,
    ReliabilityOption,
    as_usage_error,
)
from vfdesk.console.progress import progress_printer
from vfdesk.declarations import declarations
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.training.progress import Report

if TYPE_CHECKING:
    from vfdesk.clinic.pairing import Pairing
    from vfdesk.modelling.training.cohort import Cohort


@with_parameters(valued(option) for subject in declarations() for option in subject.training_options)
def train(
    task: Annotated[
        str, typer.Argument(help="Such as disc, ensemble or history; a wrong name lists them all.")
    ],
    out: Annotated[Path, typer.Option(help="The new model's folder. Repeat the command to resume.")],
    cohort: Annotated[
        Path | None, typer.Option(help="A cohort table; else the library's paired visits.")
    ] = None,
    pattern: Annotated[str | None, typer.Option(help="Of the library's fields; else its commonest.")] = None,
    start_from: Annotated[
        list[str] | None, typer.Option(help="A model to fine-tune or build on, or imagenet, or random.")
    ] = None,
    fields: Annotated[
        Path | None, typer.Option(help="A field table with more tests of the same eyes.")
    ] = None,
    backbone: Annotated[
        str | None, typer.Option(help="Such as resnet-50, densenet-121, mobilenet-v3 or linear.")
    ] = None,
    *,
    reliability: ReliabilityOption = ReliabilityLimits.STANDARD,
    epochs: Annotated[int | None, typer.Option(min=0, help="For each fold.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=1_000_000)] = 0,
    name: Annotated[str | None, typer.Option(help="For the card; by default the folder's.")] = None,
    version: Annotated[str | None, typer.Option(help="For the card; by default today's date.")] = None,
    evidence: Annotated[Evidence, typer.Option(help="What the cohort is.")] = Evidence.CLINICAL,
    credit: Annotated[str, typer.Option(help="For the card: whose data this is.")] = "",
    limit: Annotated[list[str] | None, typer.Option(help="For the card: a limit of the model.")] = None,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
    **declared: Any,
) -> None:
    """Train a model, cross-validated by patient, and write its bundle."""
    from vfdesk.clinic.pairing import Pairing
    from vfdesk.modelling.training.request import TrainingRequest, require_training

    told = f"Tests with {reliability.in_words} were left out of its training and of its figures."
    own_limits = [told] * (reliability is not ReliabilityLimits.STANDARD)
    request = TrainingRequest(
        task,
        out,
        start_from=tuple(start_from or ()),
        backbone=backbone,
        options={option: value for option, value in declared.items() if value},
        epochs=epochs,
        seed=seed,
        device=device.value,
        name=name,
        version=version,
        evidence=evidence,
        credit=credit,
        limits=(*(limit or ()), *own_limits),
    )
    with as_usage_error():
        _ = request.recipe
    kind = request.kind
    if kind.has_network:
        require_training()
    pairing = Pairing(kind.name, pattern, limits=reliability)
    chosen = cohort_from(cohort, fields, library, pairing, progress_printer(as_json))
    if kind.has_network:
        from vfdesk.modelling.training.torchrun import join_team
        from vfdesk.modelling.training.trainer import assist
        from vfdesk.modelling.training.trainer import train as run

        if not join_team(request.device).leads:
            assist(request, chosen)
            return
    elif "LOCAL_RANK" in os.environ and os.environ.get("RANK") != "0":
        return  # under torchrun there is no batch to share, so the first process works alone
    else:
        run = resolve_name(kind.builder)

    with Output(as_json) as output:
        card = run(request, chosen, output.rejected, progress_printer(as_json)).card
        record: dict[str, object] = {
            "name": card.name,
            "task": card.task,
            "evidence": card.evidence.value,
            "folder": str(out),
        }
        if chosen.counts:
            record |= chosen.counts
            print(f"Tests left out for {reliability.in_words}: {chosen.unreliable_tests}.", file=sys.stderr)
        output.case(
            record | {"metrics": card.metrics},
            f"{card.name} is in {out}\n\n{metrics_text(kind, card.metrics)}",
        )


def cohort_from(
    table: Path | None, fields: Path | None, library: str | None, pairing: "Pairing", report: Report
) -> "Cohort":
    from vfdesk.clinic.cohorts import library_cohort, table_cohort
    from vfdesk.library.library import Library

    if table:
        return table_cohort(table, pairing, fields, report)
    with Library(library) as opened:
        return library_cohort(opened, pairing, report)
