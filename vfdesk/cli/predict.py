"""`vfdesk predict`: fields estimated from photographs and OCT."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.cli.adoption import followed
from vfdesk.cli.commands import Commands
from vfdesk.cli.output import (
    Device,
    DeviceOption,
    JsonOption,
    LibraryOption,
    ModelOption,
    Output,
    as_usage_error,
    field_json,
    rounded,
)
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.values import parse_eye
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.severity import band_probabilities

if TYPE_CHECKING:
    from vfdesk.clinic.batches import Outcome
    from vfdesk.clinic.cases import Case
    from vfdesk.inference.estimator import Estimator

_PROGRESS_CASES = 100


def _eye(text: str) -> Eye:
    with as_usage_error():
        return parse_eye(text)


EyeOption = Annotated[
    Eye | None, typer.Option("--eye", parser=_eye, metavar="OD|OS", help="Needed unless the file says.")
]


alone = Commands("")


@alone.command()
def predict(
    images: Annotated[list[Path] | None, typer.Argument(help="Fundus photographs, or ring scans.")] = None,
    eye: EyeOption = None,
    years: Annotated[float, typer.Option(help="Years ahead.")] = 0.0,
    cases: Annotated[
        Path | None,
        typer.Option(help="A table with id, image and eye, and optionally history, years and OCT."),
    ] = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Only every Nth case, from the Ith.")] = "1/1",
    out: Annotated[
        Path | None, typer.Option(help="A JSON Lines file for the results. Repeat the command to resume.")
    ] = None,
    model: ModelOption = None,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Estimate the visual field from a photograph or OCT, with the best model that the inputs allow."""
    if bool(images) == bool(cases):
        raise typer.BadParameter("give either photographs or --cases TABLE")
    if cases and (eye or years):
        raise typer.BadParameter("with --cases, the eye and the years are columns of the table")
    share = _share(shard)
    from vfdesk.inference.backend import batch_device
    from vfdesk.inference.estimator import Estimator

    serving = followed(library, bool(model))
    estimator = Estimator(model, device.value if images else batch_device(device.value), serving)
    if images:
        estimator.start_loading()
    from vfdesk.clinic.batches import estimate_cases
    from vfdesk.clinic.cases import file_case, read_cases

    listed = read_cases(cases) if cases else (file_case(path, eye, years) for path in images or ())
    chosen = islice(listed, *share)
    if out:
        _write(estimator, chosen, out, as_json)
        return
    with Output(as_json) as output:
        for case, outcome in estimate_cases(estimator, chosen):
            if isinstance(outcome, Rejected):
                output.refusal(case.case_id, outcome.message)
            else:
                output.case(_record(case.case_id, outcome), _text(case.case_id, *outcome))


def _share(shard: str) -> tuple[int, None, int]:
    """Cases are dealt out in turn, so each shard gets a like mixture."""
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise typer.BadParameter("give --shard as I/N, with I from 1 to N, such as 2/8")
    return int(found[1]) - 1, None, int(found[2])


def _write(estimator: "Estimator", cases: "Iterator[Case | Rejected]", out: Path, as_json: bool) -> None:
    from vfdesk.cli.result_file import open_results
    from vfdesk.clinic.batches import case_digest, estimate_cases

    with open_results(out, partial(case_digest, estimator)) as results:
        for case, outcome in estimate_cases(estimator, results.remaining(cases)):
            results.add(case, _record(case.case_id, outcome))
            if isinstance(outcome, Rejected):
                print(f"{case.case_id}: {outcome.message}", file=sys.stderr)
            if results.added % _PROGRESS_CASES == 0:
                print(f"{results.kept + results.added} cases are done", file=sys.stderr)
    total = results.kept + results.added
    Output(as_json).case(
        {"file": str(out), "cases": total, "kept": results.kept, "refused": results.refused},
        f"{out} holds {total} cases: {results.kept} from an earlier run, and {results.refused} refused",
    )
    raise typer.Exit(1 if results.refused else 0)


def _bands(estimate: FieldEstimate) -> dict[str, float]:
    chances = band_probabilities(estimate.probability_ms_below, estimate.field.scale)
    return {band.label: round(chance, 3) for band, chance in chances.items()}


def _record(case_id: str, outcome: "Outcome") -> dict[str, Any]:
    if isinstance(outcome, Rejected):
        return {"id": case_id, "error": outcome.message}
    eye, estimate = outcome
    return {"id": case_id, **estimate_json(estimate, eye)}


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


def _text(case_id: str, eye: Eye, estimate: FieldEstimate) -> str:
    field, (low_db, high_db), model = estimate.field, estimate.ms_interval_db, estimate.model
    ahead = f", {estimate.years_ahead:g} years ahead" if estimate.years_ahead else ""
    used = ", ".join(estimate.inputs_used)
    unused = f"; not used: {', '.join(estimate.inputs_unused)}" if estimate.inputs_unused else ""
    lines = [
        f"{case_id}: {eye.label}, ESTIMATED {field.scale.value} {field.grid.name} field{ahead}",
        f"mean sensitivity {field.mean_sensitivity_db:.1f} dB (90% interval {low_db:.1f} to {high_db:.1f})",
        "; ".join(f"{label} {chance:.0%}" for label, chance in _bands(estimate).items()),
        f"model {model.name} {model.version} ({model.evidence.value}), from {used}{unused}",
        *estimate.notes,
    ]
    return "\n  ".join(lines)
