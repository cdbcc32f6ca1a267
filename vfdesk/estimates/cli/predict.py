"""`vfdesk predict`: fields estimated from photographs and OCT."""

import re
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.commands import Commands
from vfdesk.console.estimate_json import estimate_json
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
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import PHOTO_SIDE_PX, Mend, Photograph
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, Floats, Grid, Scale

if TYPE_CHECKING:
    from vfdesk.clinic.estimate_analysis import ClinicTerms
    from vfdesk.estimates.clinic.cases import EstimateCase
    from vfdesk.exams.analysed import AnalysedEstimate
    from vfdesk.subjects.oct.inference.estimator import Estimator

_PROGRESS_CASES = 100


alone = Commands("")


@alone.command()
def predict(
    images: Annotated[list[Path] | None, typer.Argument(help="Fundus photographs, or ring scans.")] = None,
    eye: UnstatedEyeOption = "",
    years: Annotated[float, typer.Option(help="Years ahead.")] = 0.0,
    cases: Annotated[
        Path | None,
        typer.Option(help="A table with id, image and eye, and optionally history, years and OCT."),
    ] = None,
    pattern: Annotated[
        str, typer.Option(help="Give the field as 24-2, 10-2 or G. By default, as the model makes it.")
    ] = "",
    mend: Annotated[
        Mend | None, typer.Option(help="Turn an upside-down picture, or take one half of a stereo pair.")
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
    if cases and (eye or years or mend):
        raise typer.BadParameter("with --cases, the eye, the years and the mend are columns of the table")
    side, share, kind = eye_option(eye), _share(shard), _kind(pattern)
    is_one_case = len(images or ()) == 1
    decoded = _start_decoding(images[0]) if images and is_one_case else None
    from vfdesk.modelling.backend import command_device
    from vfdesk.subjects.oct.inference.estimator import Estimator

    serving = serving_for_command(library, bool(model))
    estimator = Estimator(model, command_device(device.value, is_one_case), serving)
    if is_one_case:
        estimator.start_loading()
    from vfdesk.clinic.estimate_analysis import ClinicTerms
    from vfdesk.estimates.clinic.batches import estimate_cases
    from vfdesk.estimates.clinic.cases import file_case

    terms = ClinicTerms(kind, recalibrations=serving.recalibrations)
    listed = (
        _table_cases(cases)
        if cases
        else (file_case(path, side, years, mend, decoded) for path in images or ())
    )
    chosen = islice(listed, *share)
    if out:
        _write(estimator, terms, chosen, out, as_json)
        return
    with Output(as_json) as output:
        for case, outcome in estimate_cases(estimator, chosen):
            if isinstance(outcome, Rejected):
                output.refusal(case.case_id, outcome.message)
            else:
                side, analysed = outcome[0], _analysed(case, outcome[1], terms)
                record = _record(case, side, analysed)
                output.case(record, _text(case.case_id, side, analysed), "simulated" in record)


def _start_decoding(path: Path) -> "Future[Reading[Photograph]]":
    """Decodes on another core while the models' code is imported. A fault is raised on use."""
    from vfdesk.formats.photo import read_photograph

    pool = ThreadPoolExecutor(1)
    decoded = pool.submit(read_photograph, path, min_side_px=PHOTO_SIDE_PX)
    pool.shutdown(wait=False)
    return decoded


def _kind(pattern: str) -> tuple[Grid, Scale] | None:
    grids = {grid.name: grid for grid in (GRID_24_2, GRID_10_2, GRID_G)}
    if pattern and pattern.upper() not in grids:
        raise typer.BadParameter(f"give one of {', '.join(grids)}", param_hint="--pattern")
    return (grid, grid.usual_scale) if (grid := grids.get(pattern.upper())) else None


def _analysed(
    case: "EstimateCase | Rejected", estimate: FieldEstimate, terms: "ClinicTerms"
) -> "AnalysedEstimate":
    from vfdesk.clinic.estimate_analysis import analyse_estimate

    assert not isinstance(case, Rejected)
    age_years = case.history.age_years
    return analyse_estimate(estimate, None if age_years is None else age_years + estimate.years_ahead, terms)


def _share(shard: str) -> tuple[int, None, int]:
    """Turns I/N into a slice. Cases are dealt out in turn, so each shard gets a like mixture."""
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise typer.BadParameter("give --shard as I/N, with I from 1 to N, such as 2/8")
    return int(found[1]) - 1, None, int(found[2])


def _write(
    estimator: "Estimator",
    terms: "ClinicTerms",
    cases: "Iterator[EstimateCase | Rejected]",
    out: Path,
    as_json: bool,
) -> None:
    from vfdesk.estimates.cli.result_file import open_results
    from vfdesk.estimates.clinic.batches import case_digest, estimate_cases

    with open_results(out, partial(case_digest, estimator, terms)) as results:
        for case, outcome in estimate_cases(estimator, results.remaining(cases)):
            if isinstance(outcome, Rejected):
                results.add(case, {"id": case.case_id, "error": outcome.message})
                print(f"{case.case_id}: {outcome.message}", file=sys.stderr)
            else:
                results.add(case, _record(case, outcome[0], _analysed(case, outcome[1], terms)))
            if results.added % _PROGRESS_CASES == 0:
                print(f"{results.kept + results.added} cases are done", file=sys.stderr)
    total = results.kept + results.added
    Output(as_json).case(
        {"file": str(out), "cases": total, "kept": results.kept, "refused": results.refused},
        f"{out} holds {total} cases: {results.kept} from an earlier run, and {results.refused} refused",
    )
    raise typer.Exit(1 if results.refused else 0)


def _table_cases(table: Path) -> "Iterable[EstimateCase | Rejected]":
    from vfdesk.estimates.clinic.case_table import read_cases

    return read_cases(table)


def _record(case: "EstimateCase | Rejected", eye: Eye, analysed: "AnalysedEstimate") -> dict[str, Any]:
    assert not isinstance(case, Rejected)
    estimate, analysis = analysed.estimate, analysed.analysis
    record: dict[str, Any] = {}
    deviations: dict[str, Floats] = {}
    if analysis.has_deviations:
        for name, db in (("td", analysis.td_db), ("pd", analysis.pd_db)):
            low_db, high_db = (db + end - estimate.field.db for end in (estimate.low_db, estimate.high_db))
            deviations |= {name: db, f"{name}_low": low_db, f"{name}_high": high_db}
        low, high = analysed.md_interval_db
        record |= {"md": analysis.md_db, "md_low": low, "md_high": high}
    side_db, margin_db = analysed.hemifield_db, analysed.hemifield_margin_db
    record |= {
        "hemifield_db": side_db,
        "hemifield_low": side_db - margin_db,
        "hemifield_high": side_db + margin_db,
    }
    chances: dict[str, Any] = {"superior_worse": round(analysed.superior_worse, 3)}
    if analysis.has_deviations:
        chances["stages"] = {name: round(chance, 3) for name, chance in analysed.chances.items()}
    if estimate.glaucoma:
        chances |= {f"glaucoma_{key}": round(value, 3) for key, value in asdict(estimate.glaucoma).items()}
    figures = {key: rounded(value) for key, value in record.items()}
    about = {"about": analysed.notes[len(estimate.notes) :]} | ({"simulated": True} if case.simulated else {})
    return {"id": case.case_id, **estimate_json(estimate, eye, **deviations), **figures, **chances, **about}


def _text(case_id: str, eye: Eye, analysed: "AnalysedEstimate") -> str:
    from vfdesk.exams.estimate_wording import finding_facts, loss_text

    estimate = analysed.estimate
    field, model = estimate.field, estimate.model
    ahead = f", {estimate.years_ahead:g} years ahead" if estimate.years_ahead else ""
    used = ", ".join(estimate.inputs_used)
    unused = f"; not used: {', '.join(estimate.inputs_unused)}" if estimate.inputs_unused else ""
    lines = [
        f"{case_id}: {eye.label}, ESTIMATED {field.scale.value} {field.grid.name} field{ahead}",
        loss_text(analysed),
        *(f"{name}: {text}" for name, text in finding_facts(analysed)),
        f"model {model.name} {model.version} ({model.evidence.value}), from {used}{unused}",
        *(estimate.notes or analysed.notes[:1]),
    ]
    return "\n  ".join(lines)
