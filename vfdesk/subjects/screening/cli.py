"""`vfdesk screen`: estimates full fields from a table of screening tests."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import Device, DeviceOption, JsonOption, LibraryOption, Output, rounded
from vfdesk.console.serving_models import serving_for_command
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.perimetry.grids import GRID_24_2

if TYPE_CHECKING:
    from vfdesk.exams.screening import ScreeningEstimate, ScreeningResult

_CHANCE_KEYS = {"md_fast": "progression_risk", "vfi_fast": "vfi_progression_risk"}


def screen(
    table: Annotated[Path, typer.Argument(help="Columns: id, eye, age, and p1 to p28 (1 seen, 0 missed).")],
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model's name or folder, in place of the one that serves for its task."),
    ] = None,
    maps: Annotated[bool, typer.Option("--maps", help="Add the probability maps to the JSON.")] = False,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Estimate the full field, and how fast it has been changing, from 28-point screening tests."""
    from vfdesk.subjects.screening.clinic.files import screen_table
    from vfdesk.subjects.screening.inference.screener import Screener

    screener = Screener(model or (), device.value, serving_for_command(library, bool(model)))
    with Output(as_json) as output:
        for case in screen_table(table, screener):
            if isinstance(case, Rejected):
                output.refusal(case.case_id or table.name, case.message)
                continue
            assert case.eye
            case_id, screened = case.identity.patient_id or table.name, case.content
            if as_json:
                points = {"points": _points(screened.present, case.eye)} if maps else {}
                output.case(
                    {"id": case_id, "eye": case.eye.value} | _record(screened) | points, "", case.simulated
                )
            else:
                output.case({}, _text(f"{case_id} {case.eye.value}", screened), case.simulated)


def _record(screened: "ScreeningResult") -> dict[str, Any]:
    from vfdesk.subjects.screening.results import answerer, lost_points, where_loss_lies

    test, present, past = screened.test, screened.present, screened.past
    by_count = present.by_count | past.by_count
    answered = [*present.values, *present.chances, "td", "pd", *past.values, *past.chances]
    return {
        "age": rounded(test.age_years),
        "missed": test.missed,
        "synthesised": test.synthesised,
        "estimated": True,
        "beyond_range": present.beyond_range,
        **_estimates(present, "model"),
        **_estimates(past, "progression_model"),
        "answered_by": {_CHANCE_KEYS.get(key, key): answerer(key in by_count) for key in answered},
        "where": where_loss_lies(present),
        "lost_points": lost_points(present),
        "evidence": screened.present.model.evidence.value,
        "inputs_used": ["answers"] if by_count.issuperset(answered) else ["answers", "age"],
        "archetypes": screened.archetype_shares.round(4).tolist(),
        "notes": screened.notes,
    }


def _estimates(estimate: "ScreeningEstimate", model_key: str) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, each in estimate.values.items():
        record |= {
            key: round(each.value, 2),
            f"{key}_low": round(each.low, 2),
            f"{key}_high": round(each.high, 2),
        }
    record |= {_CHANCE_KEYS.get(key, key): round(chance, 4) for key, chance in estimate.chances.items()}
    return record | {model_key: estimate.model.name, f"{model_key}_version": estimate.model.version}


def _points(estimate: "ScreeningEstimate", eye: Eye) -> list[dict[str, Any]]:
    """The probability maps at each point, as the patient sees it."""
    maps = {"td_level": estimate.td_levels, "pd_level": estimate.pd_levels}
    return [
        {"x": int(x) * eye.x_sign, "y": int(y)}
        | {key: None if levels is None else rounded(levels[place]) for key, levels in maps.items()}
        for place, (x, y) in enumerate(GRID_24_2.xy_deg)
    ]


def _text(case: str, screened: "ScreeningResult") -> str:
    from vfdesk.subjects.screening.results import answerer, estimate_facts, where_in_full

    lines = [f"{case}: ESTIMATES from a {screened.test.summary}, with 90% intervals"]
    source = answerer("td" in screened.present.by_count)
    lines.append(f"Where, by the {source}: {where_in_full(screened.present)}")
    for estimate in (screened.present, screened.past):
        model = estimate.model
        lines += [f"{label}: {value}" for label, value in estimate_facts(estimate)]
        lines.append(f"Model: {model.name} {model.version} ({model.evidence.value})")
    return "\n  ".join([*lines, *screened.notes])
