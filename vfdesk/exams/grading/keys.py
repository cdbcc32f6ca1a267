"""The key that unmasks a round: the patient behind each item, and the source of each field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vfdesk.exams.grading.masked import Answer, Picture, Protocol, Round, Seat
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.identity import Eye, VisitTime

MEASURED = 0  # the source number of the measured field; the round's models are numbered from 1


@dataclass(frozen=True, slots=True)
class Case:
    """One eye at one visit."""

    number: int
    patient_id: str
    patient_key: int | None  # None for a cohort table's patient
    eye: Eye
    when: VisitTime | None


@dataclass(frozen=True, slots=True)
class Item:
    number: int  # drawn at random, so it tells nothing
    picture: Picture
    case: Case
    sources: tuple[int, ...]  # of each field of the picture
    is_repeat: bool = False
    computed_grade: int | None = None
    true_picture: Picture = ()  # the fields before they were given the same look; empty in a plain round


@dataclass(frozen=True, slots=True)
class ModelUse:
    name: str
    version: str
    evidence: str
    checksum: str
    out_of_fold_cases: int


@dataclass(frozen=True, slots=True)
class Provenance:
    seed: int
    origin: str
    models: tuple[ModelUse, ...]
    left_out: Mapping[str, int]  # how many cases, for each reason
    simulated: bool = False
    presentation: Presentation = Presentation.PLAIN


@dataclass(frozen=True, slots=True)
class Design:
    """A round that is ready to start."""

    name: str
    protocol: Protocol
    provenance: Provenance
    items: Sequence[Item]  # by number
    orders: Mapping[str, Sequence[int]]  # each grader's item numbers
    senior: str = ""
    majority_decides: bool = True


@dataclass(frozen=True, slots=True)
class Record:
    """A round with its key and everyone's answers, by item number."""

    round: Round
    provenance: Provenance
    items: Sequence[Item]
    answers: Mapping[Seat, Mapping[int, Answer]]
