"""Erasing a patient for good, and saying what remains of them elsewhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.clinic.safekeeping.checking import Outcome, uses_by_original
from vfdesk.clinic.safekeeping.inbox_erasing import erase_from_inbox
from vfdesk.clinic.safekeeping.shared_files import (
    extract_name,
    is_named_after,
    names_in,
    stated_ids,
    whole_text,
)
from vfdesk.errors import RefusalError
from vfdesk.formats.table_extracts import OwnedRows, owned_rows
from vfdesk.library import kept_models
from vfdesk.library.belongings import Use
from vfdesk.library.erasing import compact, detach_others, erase_patient, moved_between
from vfdesk.library.library import Library
from vfdesk.library.location import Server
from vfdesk.library.records import Patient
from vfdesk.library.roles import Role
from vfdesk.library.snapshots import backups_folder

ELSEWHERE = (
    "Backups, exports, reports and grading packages made before now still hold this patient, "
    "and so do the files that were imported. Models and norms that learned from their tests are unchanged."
)
_ON_A_SERVER = (
    "The server's write-ahead log, its own backups and the free space of its originals may still hold "
    "their data. So may another workstation: in its inbox, and in its caches until vfdesk is closed there."
)
_LEFTOVERS = ("*.worklist-*.json", ".*.partial", "originals/??/*.partial")


@dataclass(slots=True)
class _Files:
    doomed: set[str] = field(default_factory=set)
    replacements: dict[str, str | None] = field(default_factory=dict)
    renamed: list[Use] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def patient_to_erase(library: Library, patient_id: str) -> Patient:
    """Removed or not."""
    return library.patients.with_ids([patient_id]).get(patient_id) or library.patients.with_id(patient_id)


def erase(library: Library, patient: Patient, progress: Progress = unwatched) -> Outcome:
    """A cancel comes only before anything is gone. If it fails later, the patient is hidden: run it again."""
    library.database.require(Role.ADMINISTRATOR)
    files = _files_of(library, patient, progress)
    try:
        detach_others(library.database, patient.key, files.replacements, files.renamed)
        for leftover in (path for pattern in _LEFTOVERS for path in library.folder.glob(pattern)):
            leftover.unlink(missing_ok=True)
        files.remaining += erase_from_inbox(library, patient.identity)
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
        files.remaining,
        [*files.notes, *_elsewhere(library)],
    )


def _elsewhere(library: Library) -> Iterator[str]:
    yield ELSEWHERE
    if made := sorted(backups_folder(library.location).glob("*.zip")):
        yield f"Delete the backups from before upgrades once you trust them: {', '.join(map(str, made))}"
    if isinstance(library.location, Server):
        yield _ON_A_SERVER


def _files_of(library: Library, patient: Patient, progress: Progress) -> _Files:
    """A table may hold rows of theirs that were never imported, so every table is looked into."""
    with library.database.reading() as connection:
        uses, partners = uses_by_original(connection), moved_between(connection, patient.key)
    files, names = _Files(), library.originals.names()
    for done, name in enumerate(names):
        progress(done, len(names))
        if name.endswith(kept_models.SUFFIX):
            continue
        own = [use for use in uses.get(name, ()) if use.patient_key == patient.key]
        others = [use for use in uses.get(name, ()) if use.patient_key != patient.key]
        is_near = bool(own) or any(use.patient_key in partners for use in others)
        if own and not others:
            files.doomed.add(name)
        elif is_near or not others or any(use.place and not use.needs_pixels for use in others):
            _look_into(library, patient, name, own, others, files)
        if is_near or name in files.doomed:
            files.renamed += [use for use in others if is_named_after(use.source_name, patient.identity)]
    for key in sorted(partners):
        if library.signed_reports.of(key):
            other = library.chart(key).patient.identity.patient_id
            files.notes.append(
                f"A signed report of patient {other} may show an examination moved between them."
            )
    return files


def _look_into(
    library: Library, patient: Patient, name: str, own: Sequence[Use], others: Sequence[Use], files: _Files
) -> None:
    try:
        path = library.originals.path(name)
    except RefusalError:  # damaged, and of no use to anyone
        files.doomed |= {name} if own or not others else set()
        return
    if not any(use.needs_pixels for use in others) and (table := owned_rows(path)):
        kept = _others_rows(table, patient, own)
        in_rows = " ".join(chain(table.header or (), *(table.rows[place] for place in kept)))
        is_aside = names_in(whole_text(path), patient.identity) and not names_in(in_rows, patient.identity)
        if len(kept) < len(table.rows) or is_aside:
            files.doomed.add(name)
            files.replacements[name] = None
            if any(use.place in kept for use in others):
                content = table.extract(kept)
                library.originals.put(extract_name(content), [content])
                files.replacements[name] = extract_name(content)
    elif patient.identity.patient_id in (ids := stated_ids(path)) or (own and len(ids) > 1):
        files.doomed.add(name)
        if needing := [use for use in others if use.needs_pixels]:
            files.remaining.append(
                f"The original {name} names the erased patient, and stays as the image of "
                f"{needing[0].description}. Correct it on the device; it goes when that patient is erased."
            )
        else:
            files.replacements[name] = None


def _others_rows(table: OwnedRows, patient: Patient, own: Sequence[Use]) -> set[str]:
    places = {use.place for use in own}
    return {place for place, owner in table.owners.items() if owner != patient.identity.patient_id} - places
