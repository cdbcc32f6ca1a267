"""`vfdesk acuity`: estimates acuity for a table of cases, or for a patient in the library."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from vfdesk.console.acuity_json import measured_json, notations_json
from vfdesk.console.output import Device, DeviceOption, JsonOption, LibraryOption, ModelOption, Output
from vfdesk.console.serving_models import serving_for_command
from vfdesk.exams.acuity import equivalents_text
from vfdesk.exams.reading import Rejected
from vfdesk.subjects.acuity.results import AcuityCase, inputs_text


def acuity(
    cases: Annotated[
        Path | None, typer.Option(help="A table with id, eye, and any of macula, disc and image.")
    ] = None,
    patient: Annotated[
        str | None, typer.Option(help="In place of a table: this patient's latest visit in the library.")
    ] = None,
    model: ModelOption = None,
    out: Annotated[Path | None, typer.Option(help="A folder for each input's Grad-CAM.")] = None,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Estimate best-corrected acuity from macular OCT, disc OCT and a photograph, or any of them."""
    from vfdesk.subjects.acuity.clinic.charts import estimate_patient
    from vfdesk.subjects.acuity.clinic.files import estimate_cases

    serving = serving_for_command(library, bool(model))
    bundle = serving.find(model) if model else None
    found: Iterator[AcuityCase | Rejected]
    if cases and not patient:
        found = estimate_cases(cases, bundle, device.value, out is not None, serving)
    elif patient and not cases:
        found = estimate_patient(library, patient, bundle, device.value)
    else:
        raise typer.BadParameter("give either --cases or --patient")
    with Output(as_json) as output:
        for number, case in enumerate(found, start=1):
            if isinstance(case, Rejected):
                output.refusal(case.case_id, case.message)
                continue
            with output.refusing(case.case_id):
                files = _written(case, out, number) if out else []
                output.case(_record(case) | ({"files": files} if out else {}), _text(case), case.simulated)


def _written(case: AcuityCase, out: Path, number: int) -> list[str]:
    from vfdesk.subjects.acuity.reports import write_heatmaps

    return [str(path) for path in write_heatmaps(case, out, f"{number}-{case.case_id}")]


def _record(case: AcuityCase) -> dict[str, Any]:
    estimate, model = case.estimate, case.estimate.model
    return {
        "id": case.case_id,
        "eye": case.eye.value if case.eye else None,
        "letters": round(estimate.letters, 1),
        "low": round(estimate.low, 1),
        "high": round(estimate.high, 1),
        **notations_json(estimate.logmar),
        "estimated": True,
        "model": model.name,
        "model_version": model.version,
        "evidence": model.evidence.value,
        "inputs_used": estimate.inputs_used,
        "inputs_unused": estimate.inputs_unused,
        "notes": estimate.notes,
        "measured": case.measured and measured_json(case.measured),
    }


def _text(case: AcuityCase) -> str:
    estimate, model = case.estimate, case.estimate.model
    lines = [
        f"{case.case_id}{f' {case.eye.value}' if case.eye else ''}: ESTIMATE {estimate.summary}",
        equivalents_text(estimate.logmar),
        f"From {inputs_text(estimate.inputs_used)}, by {model.name} {model.version} ({model.evidence.value})",
    ]
    if estimate.inputs_unused:
        lines.append(f"Not used: {inputs_text(estimate.inputs_unused)}")
    if case.measured:
        lines.append(f"Measured: {case.measured.written} ({case.measured.equivalents})")
    return "\n  ".join([*lines, *estimate.notes])
