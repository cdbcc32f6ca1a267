"""`vfdesk explain`: where in a photograph each point of its estimate comes from."""

from pathlib import Path
from typing import Annotated

import typer

from vfdesk.cli.output import Device, DeviceOption, JsonOption, ModelOption, Output, rounded
from vfdesk.cli.predict import EyeOption
from vfdesk.errors import RefusalError
from vfdesk.exams.explanation import Method


def explain(
    image: Annotated[Path, typer.Argument(help="A colour fundus photograph.")],
    out: Annotated[Path, typer.Option(help="A folder for the overlays and the arrays.")],
    eye: EyeOption = None,
    method: Annotated[Method, typer.Option(case_sensitive=False)] = Method.HEATMAP,
    opacity: Annotated[float, typer.Option(min=0, max=1, help="Of the overlay at its strongest.")] = 0.8,
    model: ModelOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Write a heatmap or an occlusion map for every point and cluster of the estimated field."""
    from vfdesk.clinic.cases import Case, examine_case
    from vfdesk.inference.estimator import Estimator
    from vfdesk.inference.heatmaps import heatmaps
    from vfdesk.inference.occlusion import occlusion
    from vfdesk.reports.explanation_files import write_explanation

    with Output(as_json) as output:
        try:
            examined = examine_case(Estimator(model, device.value), Case(image.name, image, eye))
            explanation = heatmaps(examined) if method is Method.HEATMAP else occlusion(examined)
            files = write_explanation(explanation, examined.fundus.retina.image, out, opacity)
        except RefusalError as refusal:
            output.refusal(image.name, refusal)
            return
        grid, sign = explanation.grid, explanation.eye.x_sign
        points = [
            {"x": int(x) * sign, "y": int(y), "peak_angle": rounded(explanation.peak_angle_deg(map_db), 1)}
            for (x, y), map_db, is_blind in zip(
                grid.xy_deg, explanation.maps_db, grid.blind_spot, strict=True
            )
            if not is_blind
        ]
        record = {
            "id": image.name,
            "eye": explanation.eye.value,
            "method": method.value,
            "model": explanation.model.name,
            "scale_db": rounded(explanation.top_db),
            "files": [str(path) for path in files],
            "points": points,
        }
        output.case(record, f"{image.name}: {len(files)} files are in {out}; start with {files[0].name}")
