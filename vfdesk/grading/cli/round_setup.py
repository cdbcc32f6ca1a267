"""`vfdesk round start` and `vfdesk round scale`."""

from pathlib import Path
from typing import Annotated

import typer

from vfdesk.console.output import Device, DeviceOption, JsonOption, LibraryOption, Output, ReliabilityOption
from vfdesk.console.progress import progress_printer
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.grading.design import MAX_RETEST_MONTHS, Visits
from vfdesk.exams.grading.keys import PASS_PERCENT
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.grading.scales import ScaleKind
from vfdesk.modelling.training.progress import Progress


def start(
    name: Annotated[str, typer.Argument(help="The new round's. Graders see it.")],
    model: Annotated[list[str], typer.Option(help="A model's name or folder. May be repeated.")],
    grader: Annotated[list[str] | None, typer.Option(help="A grader's name. May be repeated.")] = None,
    scale: Annotated[ScaleKind, typer.Option(help="What is graded.")] = ScaleKind.VORONOI,
    cohort: Annotated[Path | None, typer.Option(help="A cohort table; else the library's visits.")] = None,
    reliability: ReliabilityOption = ReliabilityLimits.STANDARD,
    patient: Annotated[list[str] | None, typer.Option(help="Only this patient. May be repeated.")] = None,
    eye: Annotated[str, typer.Option(help="Only OD or OS.", show_default=False)] = "",
    visits: Annotated[Visits, typer.Option(help="Of each eye.")] = Visits.ALL,
    sample: Annotated[int | None, typer.Option(min=1, help="At most so many cases, drawn at random.")] = None,
    by_stage: Annotated[bool, typer.Option("--by-stage", help="Draw equally from each stage.")] = False,
    retest_months: Annotated[
        int,
        typer.Option(min=0, max=MAX_RETEST_MONTHS, help="Add a control arm of retests at most so far away."),
    ] = 0,
    certification: Annotated[
        Path | None, typer.Option(help="A table of fields with reference grades, to test the graders on.")
    ] = None,
    pass_mark: Annotated[int, typer.Option(min=1, max=100, help="Of that set, in percent.")] = PASS_PERCENT,
    repeats: Annotated[int, typer.Option(min=0, max=100, help="The percentage of items shown twice.")] = 10,
    senior: Annotated[str, typer.Option(help="Who adjudicates.", show_default=False)] = "",
    majority: Annotated[bool, typer.Option(help="Else every disagreement goes to the senior.")] = True,
    out_of_fold: Annotated[bool, typer.Option(help="Else a model's training patients are left out.")] = True,
    presentation: Annotated[
        Presentation, typer.Option(help="Give estimates a test's noise, smooth both kinds, or do neither.")
    ] = Presentation.NOISE,
    values: Annotated[bool, typer.Option(help="Print the decibels on the pictures.")] = False,
    guess: Annotated[bool, typer.Option(help="Let graders guess which fields are measured.")] = True,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="By default a secret one.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what it would hold, and store nothing.")
    ] = False,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Set a round up, and freeze its items."""
    from vfdesk.clinic.serving import serving_in
    from vfdesk.formats.values import parse_eye
    from vfdesk.grading.clinic.candidates import gather_pool, select
    from vfdesk.grading.clinic.sampling import Sampling
    from vfdesk.grading.clinic.scales import scale_in_use
    from vfdesk.grading.clinic.setup import RoundRequest, prepare
    from vfdesk.library.library import Library

    def progress(done: int, total: int) -> None:
        progress_printer(as_json)(Progress("Estimating", done, total))

    with Library(library) as opened, Output(as_json) as output:
        side = parse_eye(eye) if eye else None
        request = RoundRequest(
            name,
            scale_in_use(opened, scale),
            tuple(grader or ()),
            senior,
            majority_decides=majority,
            repeat_share=repeats / 100,
            sampling=Sampling(sample, by_stage, visits, side),
            retest_months=retest_months,
            certification=certification,
            pass_percent=pass_mark,
            out_of_fold=out_of_fold,
            presentation=presentation,
            shows_values=values,
            asks_guess=guess,
            seed=seed,
        )
        pool = gather_pool(opened, [serving_in(opened).find(each) for each in model], cohort, reliability)
        chosen = select(pool.candidates, visits, patient or (), side)
        prepared = prepare(opened, request, pool, chosen, device.value, progress)
        for row in (*pool.rejected, *prepared.rejected):
            output.rejected(row)
        design = prepared.design
        if not dry_run:
            opened.rounds.start(design)
        counts = {"cases": len(design.cases), "items": len(design.items)}
        record = {
            "round": design.name,
            "started": not dry_run,
            **counts,
            "presentation": design.provenance.presentation,
            "left_out": design.provenance.left_out,
            "method": design.provenance.facts,
        }
        output.case(
            record, f"{design.name} {'would hold' if dry_run else 'has started with'} {prepared.summary}"
        )


def scale(
    kind: Annotated[ScaleKind, typer.Argument(help="Only voronoi and own can be edited.")],
    table: Annotated[
        Path | None, typer.Option("--from", help="A table of grade, definition and example, mildest first.")
    ] = None,
    name: Annotated[str, typer.Option(help="Of the centre's own scale.", show_default=False)] = "",
    ordered: Annotated[bool, typer.Option(help="Whether its grades run from mild to severe.")] = True,
    reset: Annotated[bool, typer.Option("--reset", help="Return to vfdesk's Voronoi definitions.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a scale, or give it the centre's definitions."""
    from vfdesk.grading.clinic.scales import edited_scale, keep_scale, read_grades, scale_in_use
    from vfdesk.library.library import Library

    if reset and (table or kind is not ScaleKind.VORONOI):
        raise typer.BadParameter("--reset is for the scale voronoi, without --from")
    with Library(library) as opened, Output(as_json) as output:
        if table or reset:
            keep_scale(opened, kind, edited_scale(kind, read_grades(table), name, ordered) if table else None)
        shown = scale_in_use(opened, kind)
        lines = (f"{n} {grade.name}: {grade.definition}" for n, grade in enumerate(shown.grades, start=1))
        output.case(shown.to_json(), "\n".join([f"{shown.name} ({shown.origin})", *lines]))
