"""One examination as a file states it, before anyone has confirmed whose it is."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from vfdesk.exams.identity import Eye, Identity, VisitTime

Content = TypeVar("Content", covariant=True)


@dataclass(frozen=True, slots=True)
class Reading(Generic[Content]):
    content: Content
    identity: Identity
    eye: Eye | None  # None where the file does not say: ask, never guess
    when: VisitTime | None
    place: str = ""  # "row 7" in a file of many
    simulated: bool = False  # as its file or its patient's record says


@dataclass(frozen=True, slots=True)
class Rejected:
    """One examination of a file that could not be read, while the others could."""

    case_id: str  # the row's id where it has one
    place: str
    message: str  # place, cause and remedy


def case_id_of(found: Reading[object] | Rejected, file_name: str) -> str:
    """Gives the name by which commands call a case: a table row's id, else the file's name."""
    stated = found.case_id if isinstance(found, Rejected) else found.identity.patient_id
    return stated if stated and found.place.startswith("row") else file_name
