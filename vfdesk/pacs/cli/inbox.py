"""`vfdesk watch` and `vfdesk inbox`: what arrives by itself, and what of it needs a person."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.commands import Commands
from vfdesk.console.output import JsonOption, LibraryOption, Output
from vfdesk.console.visit_options import (
    ConfirmOption,
    DateOption,
    RepliesOption,
    UnstatedEyeOption,
    YearsOption,
    answer_option,
)
from vfdesk.errors import RefusalError
from vfdesk.importing.cli import (
    ColumnOption,
    column_option,
    import_and_print,
    print_outcome,
    print_remarks,
    work_out,
)
from vfdesk.pacs.cli.setup import clinical_library

if TYPE_CHECKING:
    from vfdesk.pacs.clinic.inbox.placing import PlacingRound

inbox = Commands("List, file or dismiss what arrived and could not be placed.")

ItemsArgument = Annotated[list[str], typer.Argument(help="Items, as `vfdesk inbox list` names them.")]
_ONCE_AT_MOST_S = 90  # a file that never stops growing must not keep a script waiting


def watch(
    once: Annotated[
        bool, typer.Option("--once", help="Stop when what is there has been dealt with.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import from the watched folder and the listed senders, as the open window does. Ctrl+C stops it."""
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.pacs.clinic.inbox.intake import Intake
    from vfdesk.pacs.clinic.settings import load_settings

    settings, told = load_settings(), list[str]()
    if not settings.intake:
        raise RefusalError("No folder is watched, and receiving is off", "See `vfdesk pacs setup --help`")
    with (
        clinical_library(library) as opened,
        Output(as_json) as output,
        Intake(settings, opened, (estimator := LibraryEstimator(opened)).likely_eye) as intake,
        suppress(KeyboardInterrupt),
    ):
        print(settings.intake, file=sys.stderr)
        deadline, is_behind = time.monotonic() + _ONCE_AT_MOST_S, True
        while True:
            outcome = intake.look()
            _print_round(output, outcome, told)
            told = outcome.troubles
            is_behind = bool((is_behind or outcome.filed) and work_out(estimator))
            if once and (not intake.is_waiting or time.monotonic() > deadline):
                break
            time.sleep(intake.pause_s)


def _print_round(output: Output, outcome: "PlacingRound", told: list[str]) -> None:
    about = outcome.remarks.by_file()
    for verdict in outcome.filed:
        print_outcome(output, verdict, about)
    for note in outcome.held:
        record = {"id": note.name, "status": "inbox", "reason": note.advice}
        # A question needs someone's reply, so it also sets the exit status.
        (output.held_back if note.options else output.case)(
            record, f"{'inbox':9}  {note.name}: {note.advice}"
        )
    for trouble in outcome.troubles:
        if trouble not in told:
            output.refusal("watch", trouble)
    print_remarks(outcome.remarks)


@inbox.command("list")
def list_items(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Show what waits, and why."""
    from vfdesk.pacs.clinic.inbox.inbox import Inbox

    clinical_library(library).close()
    items = Inbox().items()
    for item in items:
        note = item.note
        record = {
            "id": item.id,
            "file": str(item.file),
            "arrived": item.arrived.isoformat(timespec="seconds"),
        }
        record |= {"origin": note.origin, "patient": note.patient, "reason": note.advice}
        text = f"{item.id}  {item.arrived:%Y-%m-%d %H:%M}  {note.name}  ({note.origin})  {note.patient}"
        Output(as_json).case(record, f"{text.rstrip()}\n    {note.advice}")
    if not items:
        print("The inbox is empty.", file=sys.stderr)


@inbox.command("file")
def file_items(
    items: ItemsArgument,
    patient: Annotated[str, typer.Option(help="The patient's ID.", show_default=False)] = "",
    eye: UnstatedEyeOption = "",
    date: DateOption = "",
    years: YearsOption = None,
    confirm_identity: ConfirmOption = False,
    replies: RepliesOption = None,
    column: ColumnOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import items, saying what their files do not. An item leaves the inbox once all of it is filed."""
    from vfdesk.pacs.clinic.inbox.inbox import Inbox

    answer, held = answer_option(patient, eye, date, years, confirm_identity, replies), Inbox()
    chosen = [held.with_id(each) for each in items]
    with clinical_library(library) as opened, Output(as_json) as output:
        files, said = [item.file for item in chosen], column_option(column)
        held.remove_filed(chosen, import_and_print(opened, output, files, answer, said=said))


@inbox.command()
def dismiss(items: ItemsArgument, library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Delete the inbox's copies. A file in the watched folder stays; a received one must be sent again."""
    from vfdesk.pacs.clinic.inbox.inbox import Inbox

    clinical_library(library).close()
    held = Inbox()
    for item in [held.with_id(each) for each in items]:
        held.remove(item)
        Output(as_json).case({"id": item.id, "status": "dismissed"}, f"dismissed  {item.note.name}")
