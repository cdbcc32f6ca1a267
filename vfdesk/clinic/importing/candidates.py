"""What is on its way into the library."""

import datetime as dt
import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from vfdesk.exams.acuity.measured import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Rnfl
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.scan import Companions
from vfdesk.library.originals import original_name
from vfdesk.library.records import PhotoFacts, ScanFacts, Source, kind_of_content

Content = PhotoFacts | FieldTest | ScanFacts | Rnfl | ScreeningTest | Acuity | History


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """An examination or a history as its file states it. It holds no pixels, so thousands fit in memory."""

    path: Path
    digest: str  # of the file
    reading: Reading[Content]
    fingerprint: str = ""
    likely_eye: Eye | None = None  # by the look of the photograph
    camera_date: dt.date | None = None
    caution: str = ""  # why the photograph will get no estimate
    companions: Companions = field(default_factory=dict)  # a scan's other files
    simulated: bool = False

    @property
    def kind(self) -> str:
        content = self.reading.content
        return "history" if isinstance(content, History) else kind_of_content(content).value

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
class Answer:
    """What the user says of a candidate."""

    patient_id: str = ""
    eye: Eye | None = None
    when: VisitTime | None = None
    identity_confirmed: bool = False  # they have seen that the identities differ, and it is that patient
    wanted: bool = True


class Status(StrEnum):
    READY = "ready"
    ADDED = "added"
    DUPLICATE = "duplicate"
    INCOMPLETE = "incomplete"
    CONFLICT = "conflict"  # of identities: the user may confirm it
    REFUSED = "refused"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Verdict:
    candidate: Candidate
    status: Status
    identity: Identity  # as it would be filed
    eye: Eye | None
    when: VisitTime | None
    message: str = ""


def field_fingerprint(test: FieldTest) -> str:
    """Equal for one test in any format: values to a tenth of a decibel, and none of the optional details."""
    if test.field:
        values = np.where(test.field.not_seen, -1.0, test.field.db)
    else:
        figures = test.device_figures
        indices = (figures.mean_deviation_db, figures.psd_db, figures.vfi_percent) if figures else ()
        values = np.array(indices, dtype=float)
    tenths = np.nan_to_num(values * 10, nan=9999).round().astype("<i2")
    return hashlib.sha256(f"{test.scale.value} {test.grid.name}".encode() + tenths.tobytes()).hexdigest()
