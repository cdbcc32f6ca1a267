"""`vfdesk macula`: the ganglion cell layers at the central field's points, against cluster norms."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, rounded
from vfdesk.console.serving_models import serving_for_command
from vfdesk.console.visit_options import eye_option
from vfdesk.errors import RefusalError

if TYPE_CHECKING:
    from vfdesk.subjects.macula.results.findings import MaculaFindings

_MARKS = {5.0: "*", 1.0: "**"}
_POSITION = "X,Y in mm from the image's top left corner."


def macula(
    files: Annotated[list[Path], typer.Argument(help="Segmented macular volumes, or thickness maps.")],
    age: Annotated[float | None, typer.Option(min=0, max=120, help="Else from the file's dates.")] = None,
    norms: Annotated[
        str | None, typer.Option("--norms", "--model", help="A name or folder; else the adopted ones.")
    ] = None,
    eye: Annotated[str | None, typer.Option(help="OD or OS, if the file does not say.")] = None,
    fovea: Annotated[str | None, typer.Option(help=f"In place of the one found: {_POSITION}")] = None,
    disc: Annotated[str | None, typer.Option(help=f"In place of the one found: {_POSITION}")] = None,
    tilt: Annotated[
        float | None, typer.Option(min=-20, max=30, help="In place of a disc: its degrees above the fovea.")
    ] = None,
    separation: Annotated[float, typer.Option(help="The clusters' d′: 1, 1.5, 2 or 2.5.")] = 1.0,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the GCIPL at the 10-2 and paracentral points, and flag where it is thin."""
    from vfdesk.subjects.macula.clinic.files import assess_file
    from vfdesk.subjects.macula.results.measurement import Placement
    from vfdesk.subjects.macula.results.norms import SEPARATIONS

    if separation not in SEPARATIONS:
        raise typer.BadParameter("Give a separation of 1, 1.5, 2 or 2.5")
    if disc and tilt is not None:
        raise typer.BadParameter("Give the disc or the tilt, not both")
    side = eye_option(eye or "")
    placed, serving = (
        Placement(_position_mm(fovea), _position_mm(disc), tilt),
        serving_for_command(library, bool(norms)),
    )
    bundle = serving.find(norms) if norms else None
    with Output(as_json) as output:
        for path in files:
            with output.refusing(path.name):
                for reading, result in assess_file(path, side, age, placed, bundle, separation, serving):
                    if isinstance(result, RefusalError):
                        output.refusal(path.name, result)
                    else:
                        date = reading.when.date if reading.when else None
                        known = {"id": path.name, "date": date.isoformat() if date else None}
                        output.case(known | _record(result), _text(path.name, result))


def _position_mm(text: str | None) -> complex | None:
    if text is None:
        return None
    try:
        x_mm, y_mm = map(float, text.split(","))
    except ValueError:
        x_mm = y_mm = math.nan
    if not (abs(x_mm) < 100 and abs(y_mm) < 100):
        raise typer.BadParameter(f"Give a position as {_POSITION}")
    return complex(x_mm, y_mm)


def _record(findings: "MaculaFindings") -> dict[str, Any]:
    from vfdesk.perimetry.macular_grid import MACULAR_GRID
    from vfdesk.subjects.macula.results.norms import flags_of

    landmarks, prediction = findings.landmarks, findings.prediction
    points = [
        {"x": int(x) * landmarks.eye.x_sign, "y": int(y), "um": rounded(um, 1), "cluster": None, "flag": None}
        for (x, y), um in zip(MACULAR_GRID.xy_deg, findings.um, strict=True)
    ]
    if prediction:
        judged, flags, pointwise = (
            prediction.judgement,
            prediction.flags,
            flags_of(prediction.pointwise_percentile),
        )
        for i, point in enumerate(points):
            point |= {
                "cluster": int(judged.cluster[i]),
                "flag": None if math.isnan(flags[i]) else int(flags[i]),
                "um_at_50": rounded(judged.corrected_um[i], 1),
                "percentile": rounded(judged.percentile[i]),
                "pointwise_flag": None if math.isnan(pointwise[i]) else int(pointwise[i]),
            }
    marks = (
        ("fovea", landmarks.fovea_mm, landmarks.fovea_origin),
        ("disc", landmarks.disc_mm, landmarks.disc_origin),
    )
    return {
        "eye": landmarks.eye.value,
        "simulated": findings.macula.simulated,
        **{
            key: {"x_mm": rounded(mm.real, 3), "y_mm": rounded(mm.imag, 3), "origin": how.value}
            for key, mm, how in marks
        },
        "tilt": rounded(landmarks.tilt_deg, 1),
        "age": rounded(prediction.age_years, 1) if prediction else None,
        "norms": prediction.norms.name if prediction else None,
        "evidence": prediction.norms.evidence.value if prediction else None,
        "note": findings.unflagged or None,
        "points": points,
    }


def _text(name: str, findings: "MaculaFindings") -> str:
    from vfdesk.subjects.macula.results.findings import findings_facts

    cells = {}
    for point in _record(findings)["points"]:
        um = "–" if point["um"] is None else f"{point['um']:.0f}"
        cells[point["x"], point["y"]] = f"{um:>4}{_MARKS.get(point['flag'], ''):<2}"
    steps = range(-9, 10, 2)
    return "\n".join(
        [
            f"{name}: {'SIMULATED, ' * findings.macula.simulated}{findings.landmarks.eye.label}",
            *(f"  {key}: {text}" for key, text in findings_facts(findings).items()),
            "  In µm, as the patient sees the field"
            + ("; * under 5%, ** under 1%" if findings.prediction else ""),
            *("".join(cells.get((x, y), " " * 6) for x in steps).rstrip() for y in reversed(steps)),
        ]
    )
