"""The commands that fill and show the library: import and list."""

import sys
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.clinic.importing.questions import options_for
from vfdesk.console.output import JsonOption, LibraryOption, Output, as_usage_error
from vfdesk.console.progress import progress_bar
from vfdesk.console.visit_options import (
    DateOption,
    RepliesOption,
    UnstatedEyeOption,
    YearsOption,
    answer_option,
)
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eyes, Side, VisitTime
from vfdesk.exams.reading import case_id_of

if TYPE_CHECKING:
    from vfdesk.clinic.importing.candidates import ImportAnswer, ImportVerdict
    from vfdesk.clinic.importing.remarks import Remarks
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.library.library import Library

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="HEADING=MEANING",
        help='What a table\'s column is, as in "MRN=id" or "Pressure=iop". The library remembers it, '
        'until "Pressure=" takes it back. May be repeated.',
    ),
]


WORKING_OUT_S = 5.0  # the longest that a command goes on to further patients' estimates and alerts


def column_option(given: list[str] | None) -> dict[str, str]:
    from vfdesk.clinic.importing.column_meanings import checked_meanings

    parts = [each.rpartition("=") for each in given or ()]
    if not all(mark for _, mark, _ in parts):
        raise typer.BadParameter('give a heading and its meaning, as in "MRN=id"', param_hint="--column")
    with as_usage_error("--column"):
        return checked_meanings({heading: meaning.strip().lower() for heading, _, meaning in parts})


def import_files(
    paths: Annotated[list[Path], typer.Argument(help="Files, or folders of them.", readable=False)],
    patient: Annotated[
        str, typer.Option(help="The patient's ID, for files without one.", show_default=False)
    ] = "",
    eye: UnstatedEyeOption = "",
    date: DateOption = "",
    years: YearsOption = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Import just this patient's rows. May be repeated.")
    ] = None,
    confirm_identity: Annotated[
        bool,
        typer.Option(
            "--confirm-identity", help="File under --patient though the ID, name or birth date differs."
        ),
    ] = False,
    replies: RepliesOption = None,
    column: ColumnOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store photographs, OCT scans, visual fields, PDFs and histories in the library."""
    from vfdesk.library.library import Library

    answer = answer_option(patient, eye, date, years, confirm_identity, replies)
    said = column_option(column)
    with Library(library) as opened, Output(as_json) as output:
        import_and_print(opened, output, paths, answer, only or (), said)


def import_and_print(
    library: "Library",
    output: Output,
    paths: Sequence[Path],
    answer: "ImportAnswer",
    only: Sequence[str] = (),
    said: Mapping[str, str] | None = None,
    works_out: bool = True,
) -> list["ImportVerdict"]:
    from vfdesk.clinic.importing.candidates import Status
    from vfdesk.clinic.importing.column_meanings import store_meanings, stored_meanings, updated_meanings
    from vfdesk.clinic.importing.filing import file_candidates
    from vfdesk.clinic.importing.scanning import scan
    from vfdesk.estimates.clinic.photographs import LibraryEstimator

    meanings = updated_meanings(stored_meanings(library), said or {})
    estimator = LibraryEstimator(library)
    with progress_bar("Reading") as progress:
        found = scan(paths, estimator.likely_eye, progress, only, meanings)
    if said:
        store_meanings(library, said, found.remarks.id_by_layout)
    about = found.remarks.by_file()
    unreadable = deque(found.unreadable)

    def refuse_up_to(position: int) -> None:
        while unreadable and unreadable[0].position <= position:
            bad = unreadable.popleft()
            output.refusal(bad.patient_id or bad.label, bad.message)

    refuse_up_to(0)
    for absent in sorted(set(only) - {each.reading.identity.patient_id for each in found.candidates}):
        output.refusal(absent, "The files hold nothing readable of this patient. Check the ID.")
    outcomes = []
    for verdict in file_candidates(library, found.candidates, [answer] * len(found.candidates)):
        print_outcome(output, verdict, about)
        outcomes.append(verdict)
        refuse_up_to(len(outcomes))
    print_remarks(found.remarks)
    filed = {each.identity.patient_id for each in outcomes if each.status is Status.ADDED}
    if works_out and filed and (left := work_out(estimator, filed)):
        print(
            f"Patients whose estimates and alerts are still to be worked out: {left}. "
            "The window, `vfdesk watch` or `vfdesk summary --all` will do that.",
            file=sys.stderr,
        )
    return outcomes


def work_out(estimator: "LibraryEstimator", patient_ids: Collection[str] | None = None) -> int:
    """Spends a few seconds on these patients or on any who are due, and gives how many are left."""
    from vfdesk.follow_up.clinic.worklist.catching_up import catch_up

    with suppress(RefusalError):  # the files are in, and a busy library only puts this off
        found = None if patient_ids is None else estimator.library.patients.with_ids(patient_ids).values()
        only = None if found is None else {each.key for each in found}
        return catch_up(estimator, within_s=WORKING_OUT_S, only=only)
    return len(patient_ids or ())


def print_remarks(remarks: "Remarks") -> None:
    sys.stdout.flush()
    for sentence in remarks.sentences():
        print(sentence, file=sys.stderr)
    if remarks.unused_by_file():
        print('To say what a column is, import again with --column, as in "Pressure=iop".', file=sys.stderr)


def print_outcome(
    output: Output, verdict: "ImportVerdict", about: Mapping[Path, dict[str, list[str]]]
) -> None:
    """`about` is what the import has to say of each file as a whole."""
    from vfdesk.clinic.importing.candidates import Status

    candidate, patient_id = verdict.candidate, verdict.identity.patient_id
    place = candidate.reading.place
    case_id = case_id_of(candidate.reading, candidate.path.name)
    if verdict.status in (Status.ADDED, Status.DUPLICATE):
        assert verdict.eye and verdict.when
        record = {"id": case_id, **_filed(patient_id, verdict.eye, verdict.when, candidate.kind)}
        record |= {"status": verdict.status.value} | ({"note": verdict.message} if verdict.message else {})
        record |= about.get(candidate.path, {})
        where = f"patient {patient_id}, {verdict.eye.value}, {verdict.when}"
        caution = verdict.message if verdict.status is Status.ADDED else ""
        output.case(
            record,
            f"{verdict.status:9}  {candidate.kind:7}  {where}  ({candidate.label})  {caution}".rstrip(),
        )
    else:
        remedy = {
            Status.INCOMPLETE: " Use --patient, --eye and --date (or --years) for what is missing.",
            Status.CONFLICT: f" {options_for(verdict.replies)}",
        }.get(verdict.status, "")
        output.refusal(case_id, f"{candidate.label + ': ' if place else ''}{verdict.message}{remedy}")


def list_examinations(
    patient: Annotated[str, typer.Option(help="Only this patient's.", show_default=False)] = "",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the library's examinations."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        filings = opened.examinations.filings(opened.patients.with_id(patient).key if patient else None)
        width = max((len(filing.patient.identity.patient_id) for filing in filings), default=0)
        for filing in filings:
            identity = filing.patient.identity
            record = _filed(identity.patient_id, filing.eye, filing.when, filing.kind)
            record |= {"demonstration": True} if filing.patient.demonstration else {}
            record |= {"simulated": True} if filing.patient.simulated else {}
            text = f"{identity.patient_id:{width}}  {filing.eye.value:2}  {filing.when!s:10}  {filing.kind}"
            if filing.synthesised:
                record, text = record | {"synthesised": True}, f"{text} (synthesised)"
            output.case(record, f"{text}  {identity.name}  {filing.patient.notice}".rstrip())
        if not filings:
            print("There are no examinations. Add some with `vfdesk import`.", file=sys.stderr)


def _filed(patient_id: str, eye: Side, when: VisitTime, kind: str) -> dict[str, Any]:
    time = {"date": when.date.isoformat()} if when.date else {"date": None, "years": when.years}
    return {"patient": patient_id, "eye": None if eye is Eyes.UNSTATED else eye.value, **time, "kind": kind}
