"""The commands that check, back up, restore, move, merge, export and erase."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output
from vfdesk.console.passphrases import (
    EncryptOption,
    NewPassphraseOption,
    PassphraseOption,
    new_passphrase,
    passphrase_to_open,
)
from vfdesk.console.progress import progress_bar
from vfdesk.console.visit_options import DateOption, PatientOption, YearsOption, eye_option, visit_option
from vfdesk.errors import RefusalError

if TYPE_CHECKING:
    from vfdesk.safekeeping.clinic.checking import CheckOutcome

OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace a file of that name.")]


def merge(
    patient: Annotated[str, typer.Option(help="The ID of the chart that goes.")],
    into: Annotated[str, typer.Option(help="The ID of the chart that stays.")],
    confirm_identity: Annotated[
        bool,
        typer.Option(
            "--confirm-identity", help="Merge though the charts disagree, as in name or birth date."
        ),
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Merge two charts of one person. `unmerge` parts them again."""
    from vfdesk.library.default_library import open_existing
    from vfdesk.safekeeping.clinic import merging

    with Output(as_json) as output, output.refusing(patient), open_existing(library) as opened:
        plan = merging.plan_merge(opened, patient, into)
        if plan.conflicts and not confirm_identity:
            raise RefusalError(
                f"Nothing was merged. {' '.join(plan.conflicts)}".removesuffix("."),
                "If you are sure that they are one person's, give --confirm-identity",
            )
        outcome = merging.merge(opened, plan)
        notes = [outcome.summary, *plan.conflicts, *outcome.notes]
        output.case({"id": patient, "patient": into, "status": "merged", "notes": notes}, "\n".join(notes))


def unmerge(
    patient: Annotated[str, typer.Option(help="The ID that was merged away.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo a merge: the chart comes back with its own records."""
    from vfdesk.library.default_library import open_existing
    from vfdesk.safekeeping.clinic import merging

    with Output(as_json) as output, output.refusing(patient), open_existing(library) as opened:
        outcome = merging.unmerge(opened, patient)
        notes = [outcome.summary, *outcome.problems, *outcome.notes]
        output.case(
            {"id": patient, "patient": patient, "status": "unmerged", "notes": notes}, "\n".join(notes)
        )


def check(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Check the library's records, its originals and the installed models. Changes nothing."""
    from vfdesk.library.location import locate
    from vfdesk.safekeeping.clinic.checking import check_location

    with _refusing("library", as_json), progress_bar("Checking") as progress:
        outcome = check_location(locate(library), progress)
    _report({"id": "library"}, outcome, as_json)


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, such as clinic.zip.", readable=False)],
    overwrite: OverwriteOption = False,
    encrypt: EncryptOption = False,
    passphrase_file: NewPassphraseOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the whole library to one verified file. Others can go on working."""
    from vfdesk.library.default_library import open_existing
    from vfdesk.safekeeping.clinic.backups import back_up

    with _refusing(file.name, as_json):
        passphrase = new_passphrase(encrypt, passphrase_file)
        with progress_bar("Backing up") as progress, open_existing(library) as opened:
            outcome = back_up(opened, file, progress, overwrite, passphrase)
    _report({"id": file.name, "file": str(file)}, outcome, as_json)


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or a patient's export.", readable=False)],
    repair: Annotated[
        bool, typer.Option("--repair", help="Only put back originals and models that are missing or changed.")
    ] = False,
    originals_from: Annotated[
        str | None, typer.Option(help="For a backup made before an upgrade: the library that it is of.")
    ] = None,
    passphrase_file: PassphraseOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Restore a backup into an empty library, or add an exported patient. No record is ever replaced."""
    from vfdesk.library.default_library import open_existing
    from vfdesk.library.location import locate
    from vfdesk.safekeeping.clinic import restoring

    with _refusing(file.name, as_json):
        passphrase = passphrase_to_open(file, passphrase_file)
        with progress_bar("Restoring") as progress:
            if repair:
                with open_existing(library) as opened:
                    outcome = restoring.repair(file, opened, progress, passphrase)
            else:
                outcome = restoring.restore(file, locate(library), progress, originals_from, passphrase)
    _report({"id": file.name, "file": str(file)}, outcome, as_json)


def export_patient(
    patient: PatientOption,
    out: Annotated[Path, typer.Option(help="The file to write, such as patient.zip.", readable=False)],
    overwrite: OverwriteOption = False,
    encrypt: EncryptOption = False,
    passphrase_file: NewPassphraseOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write all of a patient's originals and records to one file, which `restore` adds to a library."""
    from vfdesk.library.default_library import open_existing
    from vfdesk.safekeeping import reports

    with _refusing(patient, as_json):
        passphrase = new_passphrase(encrypt, passphrase_file)
        with progress_bar("Exporting") as progress, open_existing(library) as opened:
            key = opened.patients.with_id(patient).key
            outcome = reports.export_patient(opened, key, out, progress, overwrite, passphrase)
    _report({"id": patient, "file": str(out)}, outcome, as_json)


def erase(
    patient: PatientOption,
    confirm: Annotated[str, typer.Option(help="The patient's ID once more.", show_default=False)] = "",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a patient for good: their records, originals and audit entries. It cannot be undone."""
    from vfdesk.library.default_library import open_existing
    from vfdesk.safekeeping.clinic import erasing

    with _refusing(patient, as_json), progress_bar("Erasing") as progress, open_existing(library) as opened:
        found = erasing.patient_to_erase(opened, patient)
        if confirm != patient:
            raise RefusalError(
                f"This would erase {found.title} ({found.details}) for good, and nothing has been done",
                "If that is who you mean, give their ID again with --confirm",
            )
        outcome = erasing.erase(opened, found, progress)
    _report({"id": patient}, outcome, as_json)


def move(
    patient: Annotated[str, typer.Option(help="The ID that it is filed under now.")],
    eye: Annotated[str, typer.Option(help="The eye that it is filed under now.", show_default=False)] = "",
    date: DateOption = "",
    years: YearsOption = None,
    kind: Annotated[str, typer.Option(help="Its kind, as `list` shows it.", show_default=False)] = "",
    number: Annotated[int | None, typer.Option(help="Where several match: a number that it lists.")] = None,
    to_patient: Annotated[str, typer.Option(help="The right patient's ID.", show_default=False)] = "",
    to_eye: Annotated[str, typer.Option(help="The right eye, OD or OS.", show_default=False)] = "",
    only_label: Annotated[
        bool, typer.Option("--only-label", help="For a table's row: its eye was wrong, but not its values.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move one examination to another patient or eye. Its estimates follow or are withdrawn."""
    from vfdesk.library.library import Library
    from vfdesk.safekeeping.clinic.moving import carry_out, only_match, plan_move

    if not (to_patient or to_eye):
        raise typer.BadParameter("say where it belongs, with --to-patient or --to-eye")
    wanted, new_eye = (eye_option(eye), visit_option(date, years), kind, number), eye_option(to_eye)
    with Library(library) as opened, Output(as_json) as output, output.refusing(patient):
        chart = opened.chart(opened.patients.with_id(patient).key)
        exam = only_match(opened, chart, *wanted)
        plan = plan_move(opened, chart, exam, to_patient or patient, new_eye or exam.eye, only_label)
        notes = [carry_out(opened, plan), *plan.consequences]
        now = {"patient": plan.patient.identity.patient_id, "eye": plan.exam.eye.value}
        output.case({"id": patient, **now, "status": "moved", "notes": notes}, "\n".join(notes))


@contextmanager
def _refusing(case_id: str, as_json: bool) -> Iterator[None]:
    """Reports a refusal and exits. Its JSON has `ok` and `problems` too, as a success has."""
    try:
        yield
    except RefusalError as refusal:
        if as_json:
            Output(as_json).case(
                {"id": case_id, "ok": False, "problems": [str(refusal)], "error": str(refusal)}, ""
            )
        else:
            print(refusal, file=sys.stderr)
        raise typer.Exit(1) from None


def _report(case: dict[str, str], outcome: "CheckOutcome", as_json: bool) -> None:
    said = {"problems": list(outcome.problems), "summary": outcome.summary, "notes": list(outcome.notes)}
    lines = [outcome.summary, *(f"Problem: {problem}" for problem in outcome.problems), *outcome.notes]
    Output(as_json).case(case | {"ok": not outcome.problems} | said, "\n".join(lines))
    if outcome.problems:
        raise typer.Exit(1)
