"""`vfdesk explain`: where in an image each point of its estimate comes from."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import (
    Device,
    DeviceOption,
    JsonOption,
    LibraryOption,
    ModelOption,
    Output,
    rounded,
)
from vfdesk.console.serving_models import serving_for_command
from vfdesk.console.visit_options import UnstatedEyeOption, eye_option
from vfdesk.exams.explanation import Method
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.perimetry.grids import Grid

if TYPE_CHECKING:
    from vfdesk.estimates.clinic.cases import EstimateCase
    from vfdesk.formats.oct.ring_files import RingFiles
    from vfdesk.subjects.oct.inference.estimator import Estimator


def explain(
    image: Annotated[Path, typer.Argument(help="A colour fundus photograph, or a ring scan.")],
    out: Annotated[Path, typer.Option(help="A folder for the overlays and the arrays.")],
    eye: UnstatedEyeOption = "",
    infrared: Annotated[
        Path | None, typer.Option(help="The disc that goes with a picture of a B-scan.")
    ] = None,
    method: Annotated[Method, typer.Option(case_sensitive=False)] = Method.HEATMAP,
    opacity: Annotated[float, typer.Option(min=0, max=1, help="The overlay's greatest opacity.")] = 0.8,
    model: ModelOption = None,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Write a heatmap or an occlusion map for every point of the estimated field.

    A ring scan gets the policy's choice, occlusion maps on both images, and the structure-function map.
    """
    from vfdesk.estimates.clinic.cases import EstimateCase, file_case
    from vfdesk.formats.oct.ring_files import RingFiles
    from vfdesk.subjects.oct.inference.estimator import Estimator

    side = eye_option(eye)
    with Output(as_json) as output:
        ring = RingFiles(image, infrared) if infrared else None
        case = EstimateCase(image.name, None, side, ring=ring) if ring else file_case(image, side)
        if isinstance(case, Rejected):
            output.refusal(case.case_id, case.message)
            return
        with output.refusing(image.name):
            estimator = Estimator(model, device.value, serving_for_command(library, bool(model)))
            record = (
                _of_ring(estimator, case.ring, side, out, case.simulated)
                if case.ring
                else _of_photograph(estimator, case, method, out, opacity)
            )
            files = [Path(name).name for name in record["files"]]
            output.case(
                {"id": image.name} | record,
                f"{image.name}: {len(files)} files are in {out}; start with {files[0]}",
                case.simulated,
            )


def _of_photograph(
    estimator: "Estimator", case: "EstimateCase", method: Method, out: Path, opacity: float
) -> dict[str, Any]:
    from vfdesk.estimates.clinic.cases import examine_case
    from vfdesk.subjects.photo.inference.heatmaps import heatmaps
    from vfdesk.subjects.photo.inference.occlusion import occlusion
    from vfdesk.subjects.photo.reports import write_explanation

    examined = examine_case(estimator, case)
    explanation = heatmaps(examined) if method is Method.HEATMAP else occlusion(examined)
    files = write_explanation(explanation, examined.fundus.retina.image, out, opacity, case.simulated)
    peaks_deg = map(explanation.peak_angle_deg, explanation.maps_db)
    return {
        "eye": explanation.eye.value,
        "method": method.value,
        "model": explanation.model.name,
        "scale_db": rounded(explanation.top_db),
        "files": [str(path) for path in files],
        "points": _points(explanation.grid, explanation.eye, peaks_deg),
    }


def _of_ring(
    estimator: "Estimator", ring: "RingFiles", eye: Eye | None, out: Path, simulated: bool
) -> dict[str, Any]:
    from vfdesk.estimates.clinic.cases import explain_ring
    from vfdesk.subjects.oct.reports import write_policy_explanation

    eye, fusion, occlusions = explain_ring(estimator, ring, eye)
    return {
        "eye": eye.value,
        "method": Method.OCCLUSION.value,
        "model": fusion.soft.model.name,
        "evidence": fusion.soft.model.evidence.value,
        "files": [str(path) for path in write_policy_explanation(fusion, occlusions, eye, out, simulated)],
        "points": _points(fusion.soft.field.grid, eye, occlusions.peaks_deg),
    }


def _points(grid: Grid, eye: Eye, peaks_deg: Iterable[float]) -> list[dict[str, Any]]:
    return [
        {"x": int(x) * eye.x_sign, "y": int(y), "peak_angle": rounded(peak_deg, 1)}
        for (x, y), peak_deg, is_blind in zip(grid.xy_deg, peaks_deg, grid.blind_spot, strict=True)
        if not is_blind
    ]
