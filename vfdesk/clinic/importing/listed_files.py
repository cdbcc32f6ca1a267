"""Joins what a file says of its patient, eye and date with what the table that lists it says."""

from dataclasses import replace
from typing import TypeVar

from vfdesk.errors import RefusalError
from vfdesk.exams.identity_match import differences, merged
from vfdesk.exams.reading import Content, Reading
from vfdesk.phrases import phrase

Held = TypeVar("Held")


def with_content(reading: Reading[object], content: Held) -> Reading[Held]:
    return Reading(content, reading.identity, reading.eye, reading.when, reading.place)


def completed_by_row(own: Reading[Content], row: Reading[object]) -> Reading[Content]:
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
            phrase("The table and the file's own tags differ in {}", " and ".join(disputed)),
            "Correct the table",
        )
    identity = merged(own.identity, row.identity)
    return replace(own, identity=identity, eye=own.eye or row.eye, when=own.when or row.when)
