"""`vfdesk round results`, and `vfdesk report --round`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, aligned
from vfdesk.errors import RefusalError
from vfdesk.grading.cli.agreement import agreement_json, figure_json, group_json
from vfdesk.paper.sizes import Paper

if TYPE_CHECKING:
    from vfdesk.grading.clinic.results import ModelResult, Results
    from vfdesk.grading.clinic.tables import ResultTable
    from vfdesk.library.grading.signed_reports import SignedRoundReport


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
    name: str,
    out: Path,
    paper: Paper,
    identified: bool,
    *,
    signer: str | None,
    reason: str,
    library: str | None,
    as_json: bool,
) -> None:
    from vfdesk.grading.clinic.results import round_results
    from vfdesk.grading.reports.round_report import sign_round_report, write_round_report
    from vfdesk.library.library import Library
    from vfdesk.reports.signing import SigningRequest

    with Library(library) as opened, Output(as_json) as output, output.refusing(name):
        found = round_results(opened.rounds.record(opened.grading.round_named(name).key))
        record = {"id": name, "file": str(out)}
        if signer is None:
            write_round_report(opened, found, out, paper, identified)
        else:
            signing = SigningRequest(signer, reason=reason)
            record |= _signed_json(sign_round_report(opened, found, out, signing, paper, identified))
        output.case(record, str(out))


def signed(
    name: Annotated[str, typer.Argument(help="The round's name.")],
    out: Annotated[Path | None, typer.Option(help="Write the signed PDF here, unchanged.")] = None,
    version: Annotated[int | None, typer.Option(help="With --out: an earlier version.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a round's signed reports, or write one of them to a file."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output, output.refusing(name):
        held = opened.grading.round_named(name)
        reports = [r for r in opened.round_reports.of(held.key) if version in (None, r.signature.version)]
        if not reports:
            raise RefusalError(
                f"{name} has no signed report" + (f" in version {version}" if version else ""),
                "Sign one with `vfdesk report --round NAME --sign SIGNER`",
            )
        if out:
            from vfdesk.grading.reports.round_report import save_signed_report

            save_signed_report(opened, held, reports[0], out)
            output.case({"id": name, "file": str(out)} | _signed_json(reports[0]), str(out))
            return
        for each in reports:
            by = each.signature
            output.case({"id": name} | _signed_json(each), f"Version {by.version}  {by.time}  {by.signer}")


def _signed_json(report: "SignedRoundReport") -> dict[str, Any]:
    signature = report.signature
    who = {"signer": signature.signer, "signed_at": signature.signed_at.isoformat(timespec="seconds")}
    return {"version": signature.version, **who, "reason": signature.reason, "sha256": report.checksum}


def _text(table: "ResultTable") -> str:
    rows = [table.header, *([str(cell.value).replace("\n", "; ") for cell in row] for row in table.rows)]
    lines = (f"  {line}" for line in aligned(rows))
    return "\n".join(filter(None, [table.title, *lines, table.note]))


def _records(found: "Results", grader: str) -> Iterator[dict[str, Any]]:
    from vfdesk.exams.grading.adjudication import certification_scores
    from vfdesk.exams.grading.masked import UNGRADABLE, Phase

    whose = {"grades_by": grader or "final", "graders": found.graders(grader)}
    for kind, models in (("model", found.models[grader]), ("control", found.control[grader])):
        for model in models:
            yield {"kind": kind, "model": model.name} | whose | _model_json(found, model)
    for model, check in zip(found.models[grader], found.masking, strict=False):  # a computed round has none
        counts = {"pictures": check.pictures, "patients": check.patients, "verdict": check.verdict}
        yield {"kind": "masking", "model": model.name} | counts | figure_json("auc", check.auc)
    scores = certification_scores(found.record)
    for seat in (seat for seat in found.record.round.seats if seat.phase is Phase.GRADING):
        name, given = seat.name, found.record.answers[seat].values()
        concord, guessing = found.within[name], found.guessing[name]
        work: dict[str, Any] = {
            "counts": name in found.graders(),
            "ungradable": sum(a.grade == UNGRADABLE for a in given),
        }
        work |= {"certification": asdict(scores[seat])} if scores else {}
        guesses = {"guesses": guessing.count} | figure_json("guesses_right", guessing.right)
        yield {"kind": "grader", "grader": name, "within": agreement_json(concord.agreement)} | guesses | work
    for pair, concord in found.between.items():
        yield {"kind": "pair", "graders": pair} | agreement_json(concord.agreement)
    if found.between:
        yield {"kind": "all", "items": found.group.items} | group_json(found.group)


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
