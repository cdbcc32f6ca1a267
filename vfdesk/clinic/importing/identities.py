"""Whether two statements of who a patient is can both be true."""

import re
from dataclasses import replace

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.reading import Content, Reading
from vfdesk.library.patients import folded


def differences(first: Identity, second: Identity) -> list[str]:
    """What both state, and state differently. IDs are not compared."""
    found = [] if _same_name(first, second) else ["name"]
    if first.birth_date and second.birth_date and first.birth_date != second.birth_date:
        found.append("birth date")
    if first.sex and second.sex and first.sex is not second.sex:
        found.append("sex")
    return found


def merged(known: Identity, other: Identity) -> Identity:
    """`known`, with its gaps filled from `other`."""
    named = other if _words(known.name) < _words(other.name) else known
    return Identity(
        known.patient_id or other.patient_id,
        named.family_name,
        named.given_name,
        known.birth_date or other.birth_date,
        known.sex or other.sex,
    )


def as_listed(own: Reading[Content], row: Reading[object]) -> Reading[Content]:
    """What a file says of itself, completed by the table's row that names it."""
    disputed = differences(own.identity, row.identity) + [
        name
        for name, in_file, in_table in (
            ("ID", own.identity.patient_id, row.identity.patient_id),
            ("eye", own.eye, row.eye),
            ("date", own.when, row.when),
        )
        if in_file and in_table and in_file != in_table
    ]
    if disputed:
        raise RefusalError(
            f"The table and the file's own tags differ in {' and '.join(disputed)}", "Correct the table"
        )
    identity = merged(own.identity, row.identity)
    return replace(own, identity=identity, eye=own.eye or row.eye, when=own.when or row.when)


def _same_name(first: Identity, second: Identity) -> bool:
    """Case, accents and the order of the words do not count, nor does a given name that one leaves out."""
    if first.name == second.name or not first.name or not second.name:
        return True
    if not (first.given_name and second.given_name) and _words(first.family_name) == _words(
        second.family_name
    ):
        return True
    return _words(first.name) == _words(second.name)


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", folded(name)))
