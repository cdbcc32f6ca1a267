"""`vfdesk round results`, and `vfdesk report --round`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, aligned
from vfdesk.errors import RefusalError
from vfdesk.grading.cli.agreement import agreement_json, figure_json
from vfdesk.paper.sizes import Paper

if TYPE_CHECKING:
    from vfdesk.grading.clinic.results import ModelResult, Results
    from vfdesk.grading.clinic.tables import ResultTable


def results(
    name: Annotated[str, typer.Argument(help="An unmasked round's name.")],
    grader: Annotated[str, typer.Option(help="Score the models by this grader, not the final grades.")] = "",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """The agreement of the models with the measured fields, and of the graders."""
    from vfdesk.grading.clinic.results import round_results
    from vfdesk.grading.clinic.tables import grader_tables, method_table, model_tables, notice_of
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        found = round_results(opened.rounds.record(opened.grading.round_named(name).key))
        if grader not in found.models:
            raise RefusalError(f"{grader} is not a grader of {name}", "See `vfdesk round list`")
        notice = notice_of(found.record)
        if as_json:
            for record in _records(found, grader):
                shown = {"presentation": found.record.provenance.presentation}
                output.case({"round": name, "simulated": bool(notice), **shown, **record}, "")
        else:
            tables = [*model_tables(found, grader), *grader_tables(found), method_table(found)]
            print("\n\n".join(filter(None, [notice, *map(_text, tables)])))


def report_round(
    name: str, out: Path, paper: Paper, identified: bool, library: str | None, as_json: bool
) -> None:
    from vfdesk.grading.clinic.results import round_results
    from vfdesk.grading.reports.round_report import write_round_report
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output, output.refusing(name):
        found = round_results(opened.rounds.record(opened.grading.round_named(name).key))
        write_round_report(opened, found, out, paper, identified)
        output.case({"id": name, "file": str(out)}, str(out))


def _text(table: "ResultTable") -> str:
    rows = [table.header, *([str(cell.value).replace("\n", "; ") for cell in row] for row in table.rows)]
    lines = (f"  {line}" for line in aligned(rows))
    return "\n".join(filter(None, [table.title, *lines, table.note]))


def _records(found: "Results", grader: str) -> Iterator[dict[str, Any]]:
    for model in found.models[grader]:
        yield {"kind": "model", "model": model.name, "grades_by": grader or "final"} | _model_json(
            found, model
        )
    for model, check in zip(found.models[grader], found.masking, strict=False):  # a computed round has none
        counts = {"pictures": check.pictures, "patients": check.patients, "verdict": check.verdict}
        yield {"kind": "masking", "model": model.name} | counts | figure_json("auc", check.auc)
    for name, concord in found.within.items():
        guessing = found.guessing[name]
        guesses = {"guesses": guessing.count} | figure_json("guesses_right", guessing.right)
        yield {"kind": "grader", "grader": name, "within": agreement_json(concord.agreement)} | guesses
    for pair, concord in found.between.items():
        yield {"kind": "pair", "graders": pair} | agreement_json(concord.agreement)
    if found.between:
        yield {"kind": "all", "items": found.fleiss_items} | figure_json("fleiss_kappa", found.fleiss_kappa)


def _model_json(found: "Results", model: "ModelResult") -> dict[str, Any]:
    counts = [list(map(len, row)) for row in model.matrix]
    record = figure_json("understates", model.understates) | figure_json("overstates", model.overstates)
    record |= figure_json("gain", model.gain) if model.gain else {}
    if model.agreement is None:
        outcomes = dict(zip(("same", "estimate_milder", "estimate_worse"), counts[0], strict=True))
        return {"items": sum(counts[0]), **figure_json("accuracy", model.accuracy), **record, **outcomes}
    names = found.record.round.protocol.scale.names
    shares = zip(names, model.agreement.by_grade, strict=True)
    grades = [{"grade": name} | figure_json("accuracy", share) for name, share in shares]
    record |= figure_json("baseline_accuracy", model.baseline) | {"grades": grades, "confusion": counts}
    return agreement_json(model.agreement) | record
