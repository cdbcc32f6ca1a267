"""`vfdesk summary`: each eye's stage, rates, pressure and alerts."""

import datetime as dt
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output, rounded
from vfdesk.exams.alerts import AlertCode
from vfdesk.follow_up.cli.progression import slope_json
from vfdesk.follow_up.clinic.worklist.filters import Filter

if TYPE_CHECKING:
    from vfdesk.clinic.summary import EyeSummary
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.library.records import Chart, Patient

_Cases = list[tuple[dict[str, Any], str]]  # the JSON and the text of each eye


def summary(
    patient: Annotated[str, typer.Option(help="This patient's ID.", show_default=False)] = "",
    everyone: Annotated[bool, typer.Option("--all", help="Every patient, the most urgent first.")] = False,
    only: Annotated[Filter, typer.Option(help="With --all: today's arrivals, unseen alerts, or overdue.")] = (
        Filter.ALL
    ),
    seen: Annotated[
        list[AlertCode] | None,
        typer.Option(help="With --patient: mark this alert as seen.", metavar="CODE", show_default=False),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each eye's stage, rates, pressure and alerts."""
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.library.library import Library

    if bool(patient) == everyone:
        raise typer.BadParameter("Give either --patient ID or --all")
    if (seen and everyone) or (patient and only is not Filter.ALL):
        raise typer.BadParameter("--seen goes with --patient, and --only with --all")
    with Library(library) as opened, Output(as_json) as output:
        estimator = LibraryEstimator(opened)
        if everyone:
            _print_everyone(estimator, only, output)
            return
        with output.refusing(patient):
            found = opened.patients.with_id(patient)
            _print(found, _summarised(estimator, found, seen or []), output)


def _print_everyone(estimator: "LibraryEstimator", only: Filter, output: Output) -> None:
    from vfdesk.console.progress import progress_bar
    from vfdesk.follow_up.clinic.worklist.attention import listed_patients
    from vfdesk.follow_up.clinic.worklist.catching_up import catch_up

    library = estimator.library
    with progress_bar("Looking for alerts") as progress:
        catch_up(estimator, progress)
    for each, attention in (chosen := listed_patients(library, dt.date.today(), only, by_urgency=True)):
        if attention and attention.problem:
            output.refusal(each.identity.patient_id, attention.problem)
        else:
            _print(each, _summarised(estimator, each, []), output)
    if not chosen:
        is_empty = not library.patients.search(limit=1)
        print("The library has no patients." if is_empty else "Nobody matches.", file=sys.stderr)


def _summarised(estimator: "LibraryEstimator", patient: "Patient", seen: list[AlertCode]) -> _Cases:
    from vfdesk.follow_up.clinic.overview.eyes import whole_summaries
    from vfdesk.follow_up.clinic.worklist.attention import mark_seen
    from vfdesk.follow_up.clinic.worklist.catching_up import patient_alerts

    library = estimator.library
    chart, today = library.chart(patient.key), dt.date.today()
    if seen:
        raised = patient_alerts(whole_summaries(estimator, chart, today))
        mark_seen(library, patient.key, [each for each in raised if each.alert.code in seen])
        chart = library.chart(patient.key)
    return _cases(chart, whole_summaries(estimator, chart, today))


def _cases(chart: "Chart", summaries: "Sequence[EyeSummary]") -> _Cases:
    patient = chart.patient
    recorded = {*chart.eyes, *(eye for eye, _ in chart.histories), *(each.eye for each in chart.treatments)}
    notice = {"notice": patient.notice} if patient.notice else {}
    return [
        ({"patient": patient.identity.patient_id, **_record(each), **notice}, _text(patient, each))
        for each in summaries
        if each.eye in recorded
    ]


def _print(patient: "Patient", cases: _Cases, output: Output) -> None:
    for record, text in cases:
        output.case(record, text)
    if not cases:
        print(f"{patient.identity.patient_id} has no records yet.", file=sys.stderr)


def _record(eye: "EyeSummary") -> dict[str, Any]:
    latest, series = eye.latest_field, eye.main_series
    return {
        "eye": eye.eye.value,
        "md": rounded(eye.md_db),
        "stage": eye.stage and eye.stage.name,
        **slope_json("md", eye.md_rate),
        **slope_json("recent_md", eye.recent_md_rate),
        "pattern": series and series.grid.name,
        "scale": series and series.scale.value,
        "last_test": latest and str(latest.when),
        "tests": series.progression.tests if series and series.progression else 0,
        "iop": eye.iop and eye.iop.mmhg,
        "iop_visit": eye.iop and str(eye.iop.when),
        "iop_method": eye.iop and eye.iop.method and eye.iop.method.value,
        "target_iop": eye.target_iop_mmhg,
        "rnfl": rounded(eye.rnfl[-1].rnfl.mean_um) if eye.rnfl else None,
        **slope_json("rnfl", eye.rnfl_rate),
        "diagnosis": eye.diagnosis and eye.diagnosis.value,
        "drops": list(eye.current_drops),
        "next_review": eye.next_review and eye.next_review.isoformat(),
        "verdict": eye.verdict and eye.verdict.text,
        "alerts": [{"code": alert.code, "text": alert.text, "seen": alert.seen} for alert in eye.alerts],
    }


def _text(patient: "Patient", eye: "EyeSummary") -> str:
    from vfdesk.exams.series_wording import rate
    from vfdesk.exams.wording import known, number

    latest, series, iop, recent = eye.latest_field, eye.main_series, eye.iop, eye.recent_md_rate
    facts = [
        ("Diagnosis", eye.diagnosis.label if eye.diagnosis else ""),
        ("Last field", f"{series.label}, {latest.when}" if series and latest else ""),
        ("Mean deviation", number(eye.md_db, 1, " dB")),
        ("Stage", eye.stage.name if eye.stage else ""),
        ("Rate", rate(eye.md_rate, "dB") if eye.md_rate else "too short a series" if latest else ""),
        ("Recent rate", rate(recent, "dB") if recent and recent is not eye.md_rate else ""),
        (
            "IOP",
            f"{iop.mmhg:g} mmHg, {iop.when}" + (f", {iop.method.value}" if iop.method else "") if iop else "",
        ),
        ("Target IOP", number(eye.target_iop_mmhg, 0, " mmHg")),
        ("RNFL", f"{eye.rnfl[-1].rnfl.mean_um:.0f} µm, {eye.rnfl[-1].when}" if eye.rnfl else ""),
        ("RNFL rate", rate(eye.rnfl_rate, "µm") if eye.rnfl_rate else ""),
        ("Structure", eye.verdict.text if eye.verdict else ""),
        ("Drops", ", ".join(eye.current_drops)),
        ("Next review", str(eye.next_review or "")),
        *((f"{'Seen' if alert.seen else 'ALERT'}, {alert.code.label}", alert.text) for alert in eye.alerts),
    ]
    who = " ".join(
        filter(None, (patient.identity.patient_id, eye.eye.value, patient.identity.name, patient.notice))
    )
    return "\n  ".join([who, *(f"{label}: {value}" for label, value in known(facts))])
