"""Checking a library: its records, every original and every model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from vfdesk.clinic.adoption_records import unmet_choices
from vfdesk.errors import RefusalError
from vfdesk.library.checking import record_problems
from vfdesk.library.documents import model_originals
from vfdesk.library.library import Library
from vfdesk.library.location import Location, default_location
from vfdesk.library.lost_library import LostLibraryError, NoLibraryError, Opening
from vfdesk.library.patient_rows import OriginalUse, lost_originals, original_uses
from vfdesk.library.roles import STAFF
from vfdesk.library.schema import examinations, patients
from vfdesk.library.seals import FIRST_SEALED
from vfdesk.library.snapshots import snapshot
from vfdesk.modelling.bundle import Bundle, find_bundle, installed_folders
from vfdesk.progress import Progress, unwatched


@dataclass(frozen=True, slots=True)
class CheckOutcome:
    """What a check, backup, restore, export, merge or erasure reports. It was done, whatever the problems."""

    summary: str
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()


def check_library(library: Library, progress: Progress = unwatched) -> CheckOutcome:
    """Checks the records, the originals and the models, and changes nothing."""
    library.database.require(*STAFF)
    with snapshot(library.database) as connection:
        problems = list(record_problems(connection, progress))
        try:
            uses, held = uses_by_original(connection), record_counts(connection)
            problems += lost_originals(connection)
        except (ValueError, sa.exc.DatabaseError):
            if not problems:
                raise
            return CheckOutcome("The records are damaged, so the originals were not checked.", problems)
    for done, (name, needing) in enumerate(uses.items()):
        progress(done, len(uses))
        problems += original_problems(library, name, needing)
    folders = installed_folders()
    for done, folder in enumerate(folders):
        progress(done, len(folders))
        problems += model_problems(folder)
    problems += _missing_models(library)
    summary = f"Checked {held}, {counted(len(uses), 'original')} and {counted(len(folders), 'model')}."
    spare = len(set(library.originals.names()) - uses.keys())
    note = f"Originals that nothing refers to, as an import leaves them when it is stopped: {spare}."
    notes = [note] if spare else []
    if library.database.revision < FIRST_SEALED:
        notes.append("This library is not upgraded yet. A changed value is noticed only from its upgrade on.")
    return CheckOutcome(summary, list(dict.fromkeys(problems)), notes)


def check_location(location: Location, progress: Progress = unwatched) -> CheckOutcome:
    """Checks a library without starting or upgrading it. A new installation has only models to check."""
    try:
        library = Library(location, opening=Opening.READ_ONLY)
    except NoLibraryError as refusal:
        if isinstance(refusal, LostLibraryError) or location != default_location():
            raise
        folders = installed_folders()
        problems = [problem for folder in folders for problem in model_problems(folder)]
        return CheckOutcome(f"Checked {counted(len(folders), 'model')}. There is no library yet.", problems)
    with library:
        return check_library(library, progress)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def record_counts(connection: sa.Connection) -> str:
    return ", ".join(
        counted(connection.execute(sa.select(sa.func.count(table.c.id))).scalar_one(), noun)
        for table, noun in ((patients, "patient"), (examinations, "examination"))
    )


def uses_by_original(connection: sa.Connection) -> dict[str, list[OriginalUse]]:
    """Maps each needed original to its uses. An adopted model's files are needed, but have no uses."""
    uses: dict[str, list[OriginalUse]] = {name: [] for name in sorted(model_originals(connection))}
    for use in original_uses(connection):
        uses.setdefault(use.original, []).append(use)
    return uses


def original_problems(library: Library, name: str, uses: Sequence[OriginalUse]) -> list[str]:
    try:
        if library.originals.is_intact(name):
            return []
        state = "has been changed" if any(library.originals.parts(name)) else "is missing"
    except OSError as error:
        state = f"cannot be read ({error.strerror})"
    more = f" and {len(uses) - 1} more" if uses[1:] else ""
    whose = f" ({uses[0].source_name}: {uses[0].description}{more})" if uses else " (of an adopted model)"
    return [f"The original {name}{whose} {state}. Repair it from a backup, with `vfdesk restore --repair`."]


def model_problems(folder: Path) -> Iterator[str]:
    try:
        bundle = Bundle.open(folder)
    except RefusalError as refusal:
        yield str(refusal)
        return
    for name in bundle.card.checksums:
        try:
            bundle.verified(name)
        except RefusalError as refusal:
            yield f"{refusal} It is in {folder}."


def _missing_models(library: Library) -> Iterator[str]:
    for name in sorted({choice.name for choice in unmet_choices(library)}):
        try:
            yield from model_problems(find_bundle(name).folder)
        except RefusalError as refusal:
            yield (
                f"The library uses the model {name}. {refusal.cause}. "
                "Repair it from a backup, or choose another in the Models workspace."
            )
