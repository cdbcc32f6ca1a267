"""Erasing a patient for good, and saying what remains of them elsewhere."""

import shutil
from collections.abc import Iterator

from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.clinic.safekeeping.checking import Outcome
from vfdesk.clinic.safekeeping.inbox_erasing import erase_from_inbox
from vfdesk.clinic.safekeeping.original_erasing import files_of
from vfdesk.errors import RefusalError
from vfdesk.library.backup_erasing import ErasedFiles, erase_from_backups
from vfdesk.library.erasing import compact, detach_others, erase_patient
from vfdesk.library.library import Library
from vfdesk.library.location import Server
from vfdesk.library.person import person_of
from vfdesk.library.records import Patient
from vfdesk.library.roles import Role
from vfdesk.library.snapshots import backups_folder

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
    """Removed or not."""
    return library.patients.with_ids([patient_id]).get(patient_id) or library.patients.with_id(patient_id)


def erase(library: Library, patient: Patient, progress: Progress = unwatched) -> Outcome:
    """A cancel comes only before anything is gone. If it fails later, the patient is hidden: run it again."""
    library.database.require(Role.ADMINISTRATOR)
    with library.database.reading() as connection:
        person = person_of(connection, patient.key)
    files = files_of(library, person, progress)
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
            f"A file of the patient cannot be deleted ({error.strerror}), so they are only hidden",
            "Close it in other programs, and erase them again",
        ) from error
    if not compact(library.database):
        files.remaining.append(
            "The database could not be compacted, so its free space may hold traces. "
            "Have its owner run VACUUM (on a server, VACUUM FULL) when nobody is using it."
        )
    return Outcome(
        f"Erased patient {patient.identity.patient_id}.",
        list(dict.fromkeys(files.remaining)),
        [*files.notes, *_elsewhere(library)],
    )


def _elsewhere(library: Library) -> Iterator[str]:
    yield ELSEWHERE
    if isinstance(library.location, Server):
        yield _ON_A_SERVER
