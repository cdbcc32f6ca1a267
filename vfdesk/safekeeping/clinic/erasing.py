"""Erasing a patient for good, and saying what remains of them elsewhere."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from vfdesk.atomic_files import write_whole
from vfdesk.clinic.importing.column_meanings import stored_meanings
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import differences
from vfdesk.formats.headers import ColumnMeanings
from vfdesk.formats.table_extracts import owned_rows
from vfdesk.library.archived_tables import backups_folder
from vfdesk.library.backup_erasing import ErasedFiles, erase_from_backups
from vfdesk.library.erasing import compact, detach_others, erase_patient
from vfdesk.library.known_names import person_of
from vfdesk.library.library import Library
from vfdesk.library.location import Server
from vfdesk.library.records import Patient
from vfdesk.library.roles import Role
from vfdesk.pacs.clinic.inbox.inbox import Inbox, InboxItem
from vfdesk.pacs.clinic.inbox.intake import library_name
from vfdesk.pacs.clinic.settings import load_settings
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched
from vfdesk.safekeeping.clinic.checking import CheckOutcome
from vfdesk.safekeeping.clinic.original_erasing import plan_erasure
from vfdesk.safekeeping.clinic.shared_files import is_named_after, stated_identities

_REASON = "It shared its ID or its rows with a patient who was erased. File it to see what it still needs."


def erase_from_inbox(library: Library, identity: Identity) -> Iterator[str]:
    """Deletes the inbox items that are surely the patient's, and yields a warning for each that may be."""
    inbox, is_ours, meanings = Inbox(), _receives_arrivals(library), stored_meanings(library)
    for item in inbox.items():
        if is_ours and _erased(inbox, item, identity, meanings):
            continue
        table, note = owned_rows(item.file, meanings), item.note
        ids = table.owners if table else {each.patient_id for each in stated_identities(item.file)}
        if {identity.patient_id, identity.issued_id} & set(ids) or is_named_after(note.name, identity):
            yield f"The inbox holds {note.name} (item {item.id}). If it is this patient's, dismiss it."


def _receives_arrivals(library: Library) -> bool:
    """Whether the inbox feeds this library. Erasing from a copy must not delete the clinic's arrivals."""
    try:
        return load_settings().library in ("", library_name(library))
    except RefusalError:
        return False


def _erased(inbox: Inbox, item: InboxItem, identity: Identity, meanings: ColumnMeanings) -> bool:
    """Takes the patient out of an item, and returns whether the whole item is gone.

    A file with their ID but another name, birth date or issuer is someone else's.
    """
    table, stated = owned_rows(item.file, meanings), stated_identities(item.file, identity.patient_id)
    same_id = [each for each in stated if each.patient_id == identity.patient_id]
    ids = table.owners if table else {each.patient_id for each in stated}
    if identity.patient_id in ids and not any(differences(each, identity) for each in same_id):
        if len(ids) == 1:
            inbox.remove(item)
            return True
        if table and item.file.suffix.lower() in (".csv", ".txt"):
            others = [place for place, row in table.rows.items() if row.owner != identity.patient_id]
            write_whole(item.file, [table.extract(others)])
            inbox.set_note(item, replace(item.note, reason=_REASON, patient=""))
            return False
    if f"ID {identity.patient_id} is " in item.note.reason:  # and their name and birth date follow
        inbox.set_note(item, replace(item.note, reason=_REASON))
    return False


ELSEWHERE = (
    "The backups, exports, reports and grading packages that you made before now still hold this patient, "
    "and so do the files that were imported. Models and norms that learned from their tests are unchanged."
)
_ON_A_SERVER = (
    "The server's write-ahead log, its own backups and the free space of its originals may still hold "
    "their data. So may another workstation: in its inbox, and in its caches until vfdesk is closed there."
)
_LEFTOVERS = ("*.worklist-*.json", ".*.partial", "originals/??/*.partial")
_DRAFTS = ".vfdesk-*/"  # of archives whose writing was killed


def patient_to_erase(library: Library, patient_id: str) -> Patient:
    """Finds the patient with this ID, even if they have been removed."""
    return library.patients.with_ids([patient_id]).get(patient_id) or library.patients.with_id(patient_id)


def erase(library: Library, patient: Patient, progress: Progress = unwatched) -> CheckOutcome:
    """Erases a patient.

    It can be cancelled only before anything is deleted. After a later failure the patient is hidden, and it
    can be run again.
    """
    library.database.require(Role.ADMINISTRATOR)
    with library.database.reading() as connection:
        person = person_of(connection, patient.key)
    files = plan_erasure(library, person, progress)
    try:
        # First, while the library still says which originals are replaced: the backups name them too.
        erased = ErasedFiles(files.theirs, files.replacements)
        files.remaining += erase_from_backups(library.database, person, erased)
        detach_others(library.database, person, files.replacements, files.renamed)
        for leftover in (path for pattern in _LEFTOVERS for path in library.folder.glob(pattern)):
            leftover.unlink(missing_ok=True)
        for draft in (*library.folder.glob(_DRAFTS), *backups_folder(library.location).glob(_DRAFTS)):
            shutil.rmtree(draft)
        for identity in (patient.identity, *library.patients.merged_into(patient.key)):
            files.remaining += erase_from_inbox(library, identity)
        erase_patient(library.database, library.originals, patient.key, files.doomed)
    except OSError as error:
        raise RefusalError(
            phrase("A file of the patient cannot be deleted ({}), so they are only hidden", error.strerror),
            "Close it in other programs, and erase them again",
        ) from error
    if not compact(library.database):
        files.remaining.append(
            "The database could not be compacted, so its free space may hold traces. "
            "Have its owner run VACUUM (on a server, VACUUM FULL) when nobody is using it."
        )
    return CheckOutcome(
        f"Erased patient {patient.identity.patient_id}.",
        list(dict.fromkeys(files.remaining)),
        [*files.notes, *_elsewhere(library)],
    )


def _elsewhere(library: Library) -> Iterator[str]:
    yield ELSEWHERE
    if isinstance(library.location, Server):
        yield _ON_A_SERVER
