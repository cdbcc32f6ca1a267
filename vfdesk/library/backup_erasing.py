"""Removes an erased patient from the backups that were made before upgrades."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library.archived_tables import backups_folder, rewriting_backup
from vfdesk.library.database import Database
from vfdesk.library.erasing import delete_rows, withhold_file_names
from vfdesk.library.known_names import Person
from vfdesk.library.patient_rows import original_uses
from vfdesk.library.patients import patient_from
from vfdesk.library.schema import audit, examinations, metadata, patients

_exam = examinations.c


@dataclass(frozen=True, slots=True)
class ErasedFiles:
    theirs: Collection[str]  # the originals that only this patient's examinations use
    replacements: Mapping[str, str | None]  # what takes the place of each original that was shared


def erase_from_backups(database: Database, person: Person, files: ErasedFiles) -> Iterator[str]:
    """Rewrites the backups without the patient, and yields a warning for each that may still hold them."""
    with database.reading() as connection:
        own = sa.select(audit.c.id, audit.c.at).filter_by(patient=person.key)
        entries = {tuple(row) for row in connection.execute(own)}
    for path in sorted(backups_folder(database.location).glob("[!.]*")):
        if not path.match("before-upgrade-*.zip"):
            if _may_hold(path, person):
                yield f"{path} may hold this patient, and cannot be rewritten. Delete it when you can."
            continue
        try:
            with rewriting_backup(path) as copy:
                _erase(copy, person, entries, files)
        except RefusalError as refusal:
            yield f"{path} could not be rewritten, and may hold this patient. {refusal.cause}. Delete it."


def _may_hold(path: Path, person: Person) -> bool:
    """Searches a database that was set aside as damaged. Any other file is assumed to hold the patient."""
    if not path.match("damaged-*.sqlite*"):
        return True
    content = path.read_bytes()
    texts = (text for each in person.identities for text in (each.patient_id, each.family_name) if text)
    return any(text.encode() in content for text in texts)


def _erase(
    copy: sa.Connection, person: Person, entries: Collection[tuple[object, ...]], files: ErasedFiles
) -> None:
    """Finds the patient by their audit entries, since a key or an ID may be someone else's in a backup."""
    every = copy.execute(sa.select(audit.c.id, audit.c.at, audit.c.patient))
    charts = {row.patient for row in every if row[:2] in entries}
    others = {patient.key: patient for patient in map(patient_from, copy.execute(patients.select()))}
    charts |= {key for key, patient in others.items() if person.is_stated_by(patient.identity)}
    for key in charts:
        delete_rows(copy, key)
    uses = original_uses(copy)
    for key in {use.examination for use in uses if use.original in files.theirs}:  # misfiled at that time
        for table in metadata.sorted_tables:
            for link in (link for link in table.foreign_keys if link.column.table is examinations):
                copy.execute(table.delete().where(link.parent == key))
        copy.execute(examinations.delete().filter_by(id=key))
    for old, new in files.replacements.items():
        copy.execute(examinations.update().where(_exam.original == old).values(original=new))
    withhold_file_names(copy, person)
