"""The key that unmasks a round: the patient behind each item, and the source of each field."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vfdesk.exams.grading.masked import Answer, Picture, Protocol, Round, Seat
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.identity import Eye, VisitTime

MEASURED = 0  # the source number of the measured field; the round's models are numbered from 1
RETEST, CERTIFICATION = -1, -2  # the sources of the controls
PASS_PERCENT = 80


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
    computed_grade: int | None = None  # of a certification field: its reference grade
    true_picture: Picture = ()  # the fields before they were given the same look; empty in a plain round

    @property
    def is_control(self) -> bool:
        return min(self.sources) < MEASURED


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
    facts: Mapping[str, str] = field(default_factory=dict)  # lines of the method, by their heading
    pass_percent: int = PASS_PERCENT  # of the certification set
    by_stage: bool = False  # the sample was drawn equally from each


@dataclass(frozen=True, slots=True)
class Design:
    """A round that is ready to start."""

    name: str
    protocol: Protocol
    provenance: Provenance
    items: Sequence[Item]  # by number, with the controls
    orders: Mapping[str, Sequence[int]]  # each grader's item numbers
    senior: str = ""
    majority_decides: bool = True
    lenders: Sequence[tuple[int, Case]] = ()  # an item's number, and a case of a patient whose noise it has

    @property
    def cases(self) -> set[Case]:
        return {item.case for item in self.items if not item.is_control}


@dataclass(frozen=True, slots=True)
class SavedAnswer:
    answer: Answer
    at: dt.datetime
    user_name: str
    number: int  # of its item


@dataclass(frozen=True, slots=True)
class Record:
    """A round with its key and everyone's answers, by item number."""

    round: Round
    provenance: Provenance
    items: Sequence[Item]  # the cases' measured fields and estimates
    answers: Mapping[Seat, Mapping[int, Answer]]
    controls: Sequence[Item] = ()  # the retests and the certification set
    history: Mapping[Seat, Sequence[SavedAnswer]] = field(default_factory=dict)  # all, oldest first

    @property
    def shown(self) -> list[Item]:
        return [*self.items, *self.controls]
