"""Erasing a patient from this workstation's inbox, whose files may be the only copies there are."""

from collections.abc import Iterator
from dataclasses import replace

from vfdesk.clinic.importing.column_meanings import remembered
from vfdesk.clinic.inbox.inbox import Inbox, Item
from vfdesk.clinic.inbox.intake import library_name
from vfdesk.clinic.pacs.settings import load_settings
from vfdesk.clinic.safekeeping.shared_files import is_named_after, stated_identities
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.namesakes import differences
from vfdesk.formats.headers import ColumnMeanings
from vfdesk.formats.table_extracts import owned_rows
from vfdesk.library.durable import write_whole
from vfdesk.library.library import Library

_REASON = "It shared its ID or its rows with a patient who was erased. File it to see what it still needs."


def erase_from_inbox(library: Library, identity: Identity) -> Iterator[str]:
    """Deletes what is surely theirs, and names what only may be."""
    inbox, is_ours, meanings = Inbox(), _receives_arrivals(library), remembered(library)
    for item in inbox.items():
        if is_ours and _erased(inbox, item, identity, meanings):
            continue
        table, note = owned_rows(item.file, meanings), item.note
        ids = table.owners if table else {each.patient_id for each in stated_identities(item.file)}
        if identity.patient_id in ids or is_named_after(note.name, identity):
            yield f"The inbox holds {note.name} (item {item.id}). If it is this patient's, dismiss it."


def _receives_arrivals(library: Library) -> bool:
    """Erasing from a research copy must not delete what waits for the clinic's library."""
    try:
        return load_settings().library in ("", library_name(library))
    except RefusalError:
        return False


def _erased(inbox: Inbox, item: Item, identity: Identity, meanings: ColumnMeanings) -> bool:
    """Whether the whole item is gone. A file under their ID with another name or birth date is another's."""
    table, stated = owned_rows(item.file, meanings), stated_identities(item.file)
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
