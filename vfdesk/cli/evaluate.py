"""`vfdesk evaluate`: a model's figures and plots on a cohort."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from vfdesk.cli.models import metrics_text
from vfdesk.cli.train import cohort_from
from vfdesk.console.output import Device, DeviceOption, JsonOption, LibraryOption, Output, ReliabilityOption
from vfdesk.console.progress import progress_printer
from vfdesk.console.serving_models import find_model
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's name or folder.")],
    cohort: Annotated[
        Path | None, typer.Option(help="A cohort table; else the library's paired visits.")
    ] = None,
    reliability: ReliabilityOption = ReliabilityLimits.STANDARD,
    against: Annotated[str | None, typer.Option(help="Another model, to compare pair by pair.")] = None,
    cross_validation: Annotated[
        bool,
        typer.Option("--cross-validation", help="Score its training patients, by their held-out estimates."),
    ] = False,
    explanations: Annotated[bool, typer.Option("--explanations", help="Also check its heatmaps.")] = False,
    out: Annotated[Path | None, typer.Option(help="A folder for the plots.")] = None,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Score a model on patients that it was not trained on, beside a trivial baseline."""
    from vfdesk.clinic.model_text.figure import wording_of
    from vfdesk.clinic.model_text.sentences import comparison_text
    from vfdesk.clinic.pairing import Pairing
    from vfdesk.modelling.training import evaluation

    bundle, other = find_model(model, library), against and find_model(against, library)
    kind, report = bundle.kind, progress_printer(as_json)
    if explanations and not kind.explanation_check:
        raise RefusalError(
            f"The model {bundle.card.name} has no heatmaps that can be checked", "Leave --explanations out"
        )
    chosen = cohort_from(cohort, None, library, Pairing.for_model(bundle.card, reliability), report)
    with Output(as_json) as output:
        for row in chosen.rejected:
            output.rejected(row)
        result = evaluation.evaluate(
            bundle, chosen.examples, cross_validation=cross_validation, device=device.value, report=report
        )
        for row in result.rejected:
            output.rejected(row)
        metrics = result.metrics() | chosen.counts
        record: dict[str, Any] = {
            "model": bundle.card.name,
            "evidence": bundle.card.evidence.value,
            **metrics,
        }
        texts = [f"{bundle.card.name} {bundle.card.version}", metrics_text(kind, metrics)]
        if other:
            record["comparison"] = evaluation.compare(result, other, device=device.value, report=report)
            texts.append(comparison_text(kind, bundle.card.name, record["comparison"]))
        if explanations:
            check = resolve_name(kind.explanation_check)
            record["explanations"] = check(bundle, result.examples, device.value, report)
            texts.append(wording_of(kind).explanations(record["explanations"]))
        if out:
            from vfdesk.paper.pictures import write_png
            from vfdesk.paper.saving import make_folder
            from vfdesk.plots.evaluation import agreement_plots

            make_folder(out)
            plots = agreement_plots(result, metrics).items()
            record["files"] = [
                str(write_png(out / f"{name}.png", plot, 440, 440, 2, simulated=result.simulated))
                for name, plot in plots
            ]
            texts.append("\n".join(record["files"]))
        output.case(record, "\n\n".join(texts))
