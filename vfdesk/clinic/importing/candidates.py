"""The types of an import: a record found in a file, the user's answer about it, and the verdict on it."""

import datetime as dt
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from vfdesk.clinic.importing.questions import Reply
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Eyes, Identity, Side, VisitTime
from vfdesk.exams.printout import PrintoutFacts
from vfdesk.exams.reading import Reading
from vfdesk.exams.treatment import Therapy
from vfdesk.formats.scan import Companions
from vfdesk.library.kinds.table import kind_of
from vfdesk.library.originals import original_name
from vfdesk.library.records import Content, NewExamination, Source


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """An examination or a history as its file states it. It holds no pixels, so thousands fit in memory."""

    path: Path
    digest: str  # of the file
    reading: Reading[Content | History | Therapy]
    fingerprint: str = ""
    likely_eye: Eye | None = None  # by the look of the photograph
    camera_date: dt.date | None = None
    caution: str = ""  # such as why the photograph will get no estimate
    companions: Companions = field(default_factory=dict)  # a scan's other files
    simulated: bool = False
    likeness: bytes = b""  # a real photograph's code

    @property
    def kind(self) -> str:
        content = self.reading.content
        if isinstance(content, Therapy):
            return "treatment"
        return "history" if isinstance(content, History) else kind_of(content).name

    @property
    def is_examination(self) -> bool:
        return not isinstance(self.reading.content, History | Therapy)

    def side(self, answered: Eye | None) -> Side | None:
        """The eye to file it under, or None if that must be asked. A printout needs none."""
        if not isinstance(facts := self.reading.content, PrintoutFacts):
            return self.reading.eye or answered
        return Eyes.BOTH if facts.is_of_both_eyes else self.reading.eye or answered or Eyes.UNSTATED

    @property
    def source(self) -> Source:
        name = self.path.name.encode(errors="replace").decode()  # one that is not UTF-8 cannot be stored
        return Source(name, self.reading.place, original_name(self.path, self.digest))

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.path.name, self.reading.place)))


@dataclass(frozen=True, slots=True)
class Unreadable:
    label: str
    message: str
    patient_id: str = ""
    position: int = 0  # how many candidates come before it


@dataclass(frozen=True, slots=True)
class ImportAnswer:
    """What the user says of a candidate."""

    patient_id: str = ""
    eye: Eye | None = None
    when: VisitTime | None = None
    replies: frozenset[Reply] = frozenset()
    wanted: bool = True


class Status(StrEnum):
    READY = "ready"
    ADDED = "added"
    DUPLICATE = "duplicate"
    INCOMPLETE = "incomplete"
    CONFLICT = "conflict"  # held back until the user replies to a question
    REFUSED = "refused"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Place:
    """Where an examination is filed, or will be."""

    patient_id: str
    eye: Side
    when: VisitTime
    coming_from: str = ""  # the label of a candidate that is not stored yet

    def __str__(self) -> str:
        where = f"patient {self.patient_id}, {self.eye.value}, {self.when}"
        return (
            f"{self.coming_from}, which goes to {where}"
            if self.coming_from
            else f"the one filed under {where}"
        )


@dataclass(frozen=True, slots=True)
class Correction:
    wrong: NewExamination  # as it is filed, or will be by an earlier candidate
    difference: str


@dataclass(frozen=True, slots=True)
class ImportVerdict:
    candidate: Candidate
    status: Status
    identity: Identity  # as it would be filed
    eye: Side | None
    when: VisitTime | None
    message: str = ""
    replies: tuple[Reply, ...] = ()  # that would settle a conflict
    spelling: str = ""  # of the ID as it was given, if that is another spelling of the patient's
    correction: Correction | None = None
    issued: Identity | None = None  # a known ID with its issuers, if the file adds to those
