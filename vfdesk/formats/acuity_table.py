"""Measured acuity in a table. A column's name gives the notation of its numbers."""

from dataclasses import replace

from vfdesk.exams.acuity import Acuity, Notation
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.acuity_notations import parse_acuity
from vfdesk.formats.table import Row, Table
from vfdesk.formats.visit_columns import read_identity, read_visit_time

ACUITY_COLUMNS = ("acuity", *(notation.value for notation in Notation))

_NOTATIONS = {notation.value: notation for notation in Notation} | {"etdrs": Notation.LETTERS}
_NAMING_WORDS = {"acuity", "va", "bcva", *_NOTATIONS}
_OTHER_WORDS = {"visual", "best", "corrected", "score", "letter"}
_AGREEING_LOGMAR = 0.061  # three letters: conversions are often rounded to a line


def acuity_columns(table: Table) -> dict[str, Notation | None]:
    """The acuity columns, such as `letters`, `BCVA` and `VA (logMAR)`, with the notation that each names."""
    words = {name: name.split("_") for name in table.columns}
    return {
        name: next((_NOTATIONS[word] for word in reversed(own) if word in _NOTATIONS), None)
        for name, own in words.items()
        if _NAMING_WORDS.intersection(own) and set(own) <= _NAMING_WORDS | _OTHER_WORDS
    }


def read_acuity(row: Row) -> Acuity | None:
    """The row's acuity, or None. If several columns give it, they must agree."""
    columns = row.table.derived(acuity_columns).items()
    found = [acuity for name, notation in columns if (acuity := row.parsed(name, parse_acuity, notation))]
    for other in found[1:]:
        if not _agree(found[0], other):
            raise row.refusal(
                f"its acuities {found[0].written} and {other.written} differ", "Correct one, or give only one"
            )
    # A score of 0 letters stands for all vision off the chart, so any other column says more.
    return next((each for each in found if each.written != "0 letters"), found[0] if found else None)


def _agree(first: Acuity, second: Acuity) -> bool:
    if "0 letters" in (first.written, second.written) and not (first.letters or second.letters):
        return True
    if first.logmar is None or second.logmar is None:
        return first == second
    return abs(first.logmar - second.logmar) <= _AGREEING_LOGMAR


def read_acuity_rows(table: Table) -> list[Reading[Acuity] | Rejected]:
    """Rows without an acuity are passed over, since they may hold something else."""
    return [found for found in table.read_each(_read_row) if found] if acuity_columns(table) else []


def _read_row(row: Row) -> Reading[Acuity] | None:
    if (acuity := read_acuity(row)) is None:
        return None
    identity = read_identity(row)
    identity = replace(identity, patient_id=identity.patient_id or row.text("patient") or "")
    return Reading(acuity, identity, row.eye("eye"), read_visit_time(row), row.place)
