"""`vfdesk predict`: fields estimated from photographs and OCT."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.cli.output import Device, DeviceOption, JsonOption, ModelOption, Output, field_json, rounded
from vfdesk.errors import RefusalError, explained
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.values import parse_eye
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.severity import band_probabilities

if TYPE_CHECKING:
    from vfdesk.clinic.cases import Case


def _eye(text: str) -> Eye:
    try:
        return parse_eye(text)
    except RefusalError as refusal:
        raise typer.BadParameter(str(refusal)) from None


EyeOption = Annotated[
    Eye | None, typer.Option("--eye", parser=_eye, metavar="OD|OS", help="Needed unless the file says.")
]


def predict(
    images: Annotated[list[Path] | None, typer.Argument(help="Fundus photographs, or ring scans.")] = None,
    eye: EyeOption = None,
    years: Annotated[float, typer.Option(help="Years ahead.")] = 0.0,
    cases: Annotated[
        Path | None,
        typer.Option(help="A table with id, image and eye, and optionally history, years and OCT."),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Estimate the visual field from a photograph or OCT, with the best model that the inputs allow."""
    if bool(images) == bool(cases):
        raise typer.BadParameter("give either photographs or --cases TABLE")
    if cases and (eye or years):
        raise typer.BadParameter("with --cases, the eye and the years are columns of the table")
    from vfdesk.clinic.cases import Case, estimate_case, file_case, read_cases
    from vfdesk.inference.estimator import Estimator

    listed: Iterable[Case | Rejected] = (
        read_cases(cases) if cases else (file_case(path, eye, years) for path in images or ())
    )
    estimator = Estimator(model, device.value)
    with Output(as_json) as output:
        for case in listed:
            if isinstance(case, Rejected):
                output.refusal(case.case_id, case.message)
                continue
            try:
                side, estimate = estimate_case(estimator, case)
            except Exception as error:
                output.refusal(case.case_id, explained(error))
            else:
                output.case(_record(case, side, estimate), _text(case, side, estimate))


def _bands(estimate: FieldEstimate) -> dict[str, float]:
    chances = band_probabilities(estimate.probability_ms_below, estimate.field.scale)
    return {band.label: round(chance, 3) for band, chance in chances.items()}


def _record(case: "Case", eye: Eye, estimate: FieldEstimate) -> dict[str, Any]:
    return {"id": case.case_id, **estimate_json(estimate, eye)}


def estimate_json(estimate: FieldEstimate, eye: Eye, **per_point: Floats) -> dict[str, Any]:
    low_db, high_db = estimate.ms_interval_db
    if estimate.choice is not None:
        per_point["choice"] = estimate.choice
    return {
        "estimated": True,
        **field_json(estimate.field, eye, low=estimate.low_db, high=estimate.high_db, **per_point),
        "ms_low": rounded(low_db),
        "ms_high": rounded(high_db),
        "bands": _bands(estimate),
        "years": estimate.years_ahead,
        "model": estimate.model.name,
        "model_version": estimate.model.version,
        "evidence": estimate.model.evidence.value,
        "inputs_used": estimate.inputs_used,
        "inputs_unused": estimate.inputs_unused,
        "notes": estimate.notes,
    }


def _text(case: "Case", eye: Eye, estimate: FieldEstimate) -> str:
    field, (low_db, high_db), model = estimate.field, estimate.ms_interval_db, estimate.model
    ahead = f", {estimate.years_ahead:g} years ahead" if estimate.years_ahead else ""
    used = ", ".join(estimate.inputs_used)
    unused = f"; not used: {', '.join(estimate.inputs_unused)}" if estimate.inputs_unused else ""
    lines = [
        f"{case.case_id}: {eye.label}, ESTIMATED {field.scale.value} {field.grid.name} field{ahead}",
        f"mean sensitivity {field.mean_sensitivity_db:.1f} dB (90% interval {low_db:.1f} to {high_db:.1f})",
        "; ".join(f"{label} {chance:.0%}" for label, chance in _bands(estimate).items()),
        f"model {model.name} {model.version} ({model.evidence.value}), from {used}{unused}",
        *estimate.notes,
    ]
    return "\n  ".join(lines)
