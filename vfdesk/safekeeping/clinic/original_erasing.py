"""Finds the originals that mention a patient who is being erased, and replaces those that others need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from vfdesk.clinic.importing.column_meanings import stored_meanings
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.formats.sheets import Cells
from vfdesk.formats.table_extracts import OwnedRows, owned_rows
from vfdesk.library import kept_models
from vfdesk.library.erasing import moved_between
from vfdesk.library.known_names import Person
from vfdesk.library.library import Library
from vfdesk.library.patient_rows import OriginalUse
from vfdesk.library.patients import read_patient
from vfdesk.progress import Progress
from vfdesk.safekeeping.clinic.checking import uses_by_original
from vfdesk.safekeeping.clinic.shared_files import extract_name, is_named_after, stated_identities, whole_text


@dataclass(slots=True)
class ErasurePlan:
    theirs: set[str] = field(default_factory=set)  # no other patient's examination needs these
    doomed: set[str] = field(default_factory=set)
    replacements: dict[str, str | None] = field(default_factory=dict)
    renamed: list[OriginalUse] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_erasure(library: Library, person: Person, progress: Progress) -> ErasurePlan:
    """Every table is searched, since one may hold rows of theirs that were never imported."""
    with library.database.reading() as connection:
        uses, partners = uses_by_original(connection), moved_between(connection, person.key)
    files, names = ErasurePlan(), library.originals.names()
    for done, name in enumerate(names):
        progress(done, len(names))
        if name.endswith(kept_models.SUFFIX):
            continue
        own = [use for use in uses.get(name, ()) if use.patient_key == person.key]
        others = [use for use in uses.get(name, ()) if use.patient_key != person.key]
        is_near = bool(own) or any(use.patient_key in partners for use in others)
        if own and not others:
            files.theirs.add(name)
            files.doomed.add(name)
        elif is_near or not others or any(use.place and not use.needs_pixels for use in others):
            _look_into(library, person, name, own, others, files)
        if is_near or name in files.doomed:
            files.renamed += [
                use for use in others if any(is_named_after(use.source_name, i) for i in person.identities)
            ]
    for key in sorted(partners):
        if library.signed_reports.of(key):
            other = library.chart(key).patient.identity.patient_id
            files.notes.append(
                f"A signed report of patient {other} may show an examination moved between them."
            )
    return files


def _look_into(
    library: Library,
    person: Person,
    name: str,
    own: Sequence[OriginalUse],
    others: Sequence[OriginalUse],
    files: ErasurePlan,
) -> None:
    try:
        path = library.originals.path(name)
    except RefusalError:  # damaged, and of no use to anyone
        files.doomed |= {name} if own or not others else set()
        return
    if not any(use.needs_pixels for use in others) and (table := owned_rows(path, stored_meanings(library))):
        cleared = _without(library, person, table, own, others)
        if cleared != table or _is_named_aside(person, path, table):
            files.doomed.add(name)
            files.replacements[name] = None
            if any(use.place in cleared.rows for use in others):
                content = cleared.extract(cleared.rows)
                library.originals.put(extract_name(content), [content])
                files.replacements[name] = extract_name(content)
        return
    stated = stated_identities(path)
    is_shared = len({each.patient_id for each in stated} - {""}) > 1
    if any(_is_theirs(person, each) for each in stated) or (own and is_shared):
        files.doomed.add(name)
        if needing := [use for use in others if use.needs_pixels]:
            files.remaining.append(
                f"The original {name} names the erased patient, and stays as the image of "
                f"{needing[0].description}. Correct it on the device; it goes when that patient is erased."
            )
        else:
            files.replacements[name] = None


def _is_theirs(person: Person, stated: Identity) -> bool:
    namesake = person.others.get(stated.patient_id)
    is_named = person.is_named_in(stated.name) and not (namesake and person.is_named_in(namesake.name))
    return is_named or person.has_id(stated.patient_id)


def _without(
    library: Library,
    person: Person,
    table: OwnedRows,
    own: Sequence[OriginalUse],
    others: Sequence[OriginalUse],
) -> OwnedRows:
    """Returns the table without the patient.

    Another patient's row loses only the cells that name this one, and a namesake's row loses nothing.
    """
    places, filed_for = {use.place for use in own}, defaultdict(set)
    for use in others:
        filed_for[use.place].add(use.patient_key)
    rows = {}
    for place, row in table.rows.items():
        if place in places or any(map(person.has_id, (row.owner, *row.possible_owners))):
            continue
        if person.family_is_named_in(text := " ".join(row.cells)):
            with library.database.reading() as connection:
                holders = [read_patient(connection, key).identity for key in filed_for[place]]
            holders += filter(None, [person.others.get(row.owner)])
            if not holders:  # with no ID, or a mistyped one
                continue
            if person.is_named_in(text) and not any(person.is_named_in(each.name) for each in holders):
                row = replace(row, cells=_blanked(person, row.cells, holders))
        rows[place] = row
    headers = {
        sheet: _blanked(person, header, []) if person.is_named_in(" ".join(header)) else header
        for sheet, header in table.headers.items()
    }
    return replace(table, headers=headers, rows=rows)


def _blanked(person: Person, cells: Cells, holders: Sequence[Identity]) -> Cells:
    own_names = {text for each in holders for text in (each.family_name, each.given_name, each.name)}
    return tuple("" if person.has_part_in(cell) and cell.strip() not in own_names else cell for cell in cells)


def _is_named_aside(person: Person, path: Path, table: OwnedRows) -> bool:
    """Whether a table's file names the patient outside its rows: in a title, a comment or another sheet."""
    in_rows = " ".join(chain(*table.headers.values(), *(row.cells for row in table.rows.values())))
    return person.is_named_in(whole_text(path)) and not person.is_named_in(in_rows)
