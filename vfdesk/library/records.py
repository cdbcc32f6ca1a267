"""What the library hands out: frozen snapshots, safe to pass between threads."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.alerts import AlertCode
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.field_test import FieldTest, LeftOutReason
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity, Side, VisitTime
from vfdesk.exams.printout import PrintoutFacts
from vfdesk.exams.scan import Rnfl, ScanPattern
from vfdesk.exams.screening import ScreeningTest
from vfdesk.exams.treatment import Therapy
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.perimetry.grids import Grid, Scale, series_grid

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Patient:
    key: int  # the library's own; the clinic's ID is in `identity`, and can be edited
    identity: Identity
    demonstration: bool = False
    removed: bool = False
    simulated: bool = False  # takes simulated examinations, and no real ones

    @property
    def notice(self) -> str:
        """The warning that is shown with the name of anyone who is not a real patient."""
        if self.simulated:
            return "SIMULATED, not a patient"
        return "DEMONSTRATION, not a patient" if self.demonstration else ""

    @property
    def title(self) -> str:
        return self.identity.name or self.identity.patient_id

    @property
    def name_and_details(self) -> str:
        return " · ".join(filter(None, (self.identity.name, self.details)))

    @property
    def details(self) -> str:
        identity = self.identity
        born = f"born {identity.birth_date}" if identity.birth_date else "no birth date"
        return " · ".join(
            filter(None, (f"ID {identity.patient_id}", born, identity.sex and identity.sex.name.lower()))
        )


@dataclass(frozen=True, slots=True)
class PhotoFacts:
    """What is known of a photograph without decoding it again."""

    width_px: int
    height_px: int
    camera: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class ScanFacts:
    """What is known of an OCT scan without reading it again."""

    pattern: ScanPattern
    bscan_count: int
    device: str
    simulated: bool
    rnfl: Rnfl | None
    companions: Mapping[str, str]  # the export's other files: the reader's name for each, and its original's
    is_outer_ring: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """Where an examination came from."""

    name: str
    place: str = ""
    original: str | None = None  # its name among the library's originals

    def needed_original(self) -> str:
        """Returns the original's name. Refuses if it is lost, since an image cannot be shown without it."""
        if self.original is None:
            raise RefusalError(
                "The library no longer holds this image's file",
                "Remove the examination, and import the file again from the device or from a backup",
            )
        return self.original


Content = PhotoFacts | FieldTest | ScanFacts | Rnfl | StatedGcipl | ScreeningTest | Acuity | PrintoutFacts


@dataclass(frozen=True, slots=True)
class NewExamination:
    patient_key: int
    eye: Side
    when: VisitTime
    content: Content
    fingerprint: str  # identifies what was examined, whatever file it came in
    source: Source


@dataclass(frozen=True, slots=True)
class Filing:
    """Where an examination is filed."""

    key: int
    kind: str  # its name among the kinds
    patient: Patient
    eye: Side
    when: VisitTime
    fingerprint: str
    source: Source
    synthesised: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class StoredPhotograph:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool
    facts: PhotoFacts
    found_box: DiscBox | None
    corrected_box: DiscBox | None
    outlines: Json | None  # the disc and cup, once someone has edited them


@dataclass(frozen=True, slots=True)
class Series:
    """The tests of one patient that may be followed together."""

    eye: Eye
    grid: Grid
    scale: Scale


@dataclass(frozen=True, slots=True, eq=False)
class StoredField:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool  # by a person, or for its false positives until a person takes it back
    test: FieldTest
    reason: LeftOutReason | None = None

    @property
    def series(self) -> Series:
        return Series(self.eye, series_grid(self.test.grid), self.test.scale)


@dataclass(frozen=True, slots=True, eq=False)
class StoredScan:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool
    facts: ScanFacts
    landmarks: Json | None = None  # the fovea and the disc, once someone has placed either


@dataclass(frozen=True, slots=True, eq=False)
class StoredRnfl:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool
    rnfl: Rnfl


@dataclass(frozen=True, slots=True, eq=False)
class StoredScreening:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool
    test: ScreeningTest


@dataclass(frozen=True, slots=True, eq=False)
class StoredAcuity:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool
    acuity: Acuity


@dataclass(frozen=True, slots=True, eq=False)
class StoredGcipl:
    key: int
    eye: Eye
    when: VisitTime
    source: Source
    left_out: bool
    gcipl: StatedGcipl


@dataclass(frozen=True, slots=True, eq=False)
class StoredPrintout:
    key: int
    eye: Side
    when: VisitTime
    source: Source
    left_out: bool
    facts: PrintoutFacts


Examination = (
    StoredPhotograph | StoredField | StoredScan | StoredRnfl | StoredGcipl | StoredScreening | StoredAcuity
)
# A printout holds no measurement and need not be of one eye, so it makes no visit and enters no analysis.
Filed = Examination | StoredPrintout


@dataclass(frozen=True, slots=True)
class StoredEstimate:
    made_at: dt.datetime
    box: DiscBox | None  # None for an estimate from OCT alone
    history: History  # the items that the model used
    estimate: FieldEstimate
    rnfl: Rnfl | None  # the values that joined the photograph


@dataclass(frozen=True, slots=True)
class Treatment:
    key: int
    eye: Eye
    when: VisitTime
    therapy: Therapy

    @property
    def label(self) -> str:
        return self.therapy.label


@dataclass(frozen=True, slots=True)
class AuditEntry:
    at: dt.datetime
    user_name: str
    action: str
    patient_id: str
    detail: str


def time_order(when: VisitTime) -> tuple[bool, float]:
    """Visits known by years alone come before those with a date."""
    return when.date is not None, when.axis_years


@dataclass(frozen=True, slots=True, eq=False)
class Chart:
    """All that the library holds of one patient at one moment, oldest first."""

    patient: Patient
    photographs: tuple[StoredPhotograph, ...]
    fields: tuple[StoredField, ...]
    histories: Mapping[tuple[Eye, VisitTime], History]
    treatments: tuple[Treatment, ...]
    baselines: Mapping[Series, int]  # the key of the test that a series starts from, where it was reset
    scans: tuple[StoredScan, ...] = ()
    stated_rnfl: tuple[StoredRnfl, ...] = ()  # typed or from a table, with no scan behind them
    screenings: tuple[StoredScreening, ...] = ()
    acuities: tuple[StoredAcuity, ...] = ()
    seen_alerts: Mapping[tuple[Eye, AlertCode], str] = field(default_factory=dict)  # each with its basis
    stated_gcipl: tuple[StoredGcipl, ...] = ()
    printouts: tuple[StoredPrintout, ...] = ()

    @property
    def examinations(self) -> tuple[Examination, ...]:
        return (
            *self.photographs,
            *self.fields,
            *self.scans,
            *self.stated_rnfl,
            *self.stated_gcipl,
            *self.screenings,
            *self.acuities,
        )

    @property
    def filed(self) -> tuple[Filed, ...]:
        return (*self.examinations, *self.printouts)

    @property
    def rnfl(self) -> list[StoredRnfl]:
        """Every RNFL measurement. One from a ring scan has that scan's key, and comes last in its visit."""
        scanned = [
            StoredRnfl(scan.key, scan.eye, scan.when, scan.source, scan.left_out, scan.facts.rnfl)
            for scan in self.scans
            if scan.facts.rnfl
        ]
        return sorted([*self.stated_rnfl, *scanned], key=lambda each: time_order(each.when))

    @property
    def eyes(self) -> list[Eye]:
        return [eye for eye in Eye if self.visits(eye)]

    def without_left_out_images(self) -> Self:
        """A left-out photograph or OCT still shows at its own visit, but no verdict may rest on it."""
        return replace(
            self,
            photographs=tuple(each for each in self.photographs if not each.left_out),
            scans=tuple(each for each in self.scans if not each.left_out),
            stated_rnfl=tuple(each for each in self.stated_rnfl if not each.left_out),
        )

    def alongside(self, exam: Examination) -> list[Examination]:
        """Lists the examinations of the same kind, eye and visit as this one, itself included."""
        place = (type(exam), exam.eye, exam.when)
        return [other for other in self.examinations if (type(other), other.eye, other.when) == place]

    @property
    def has_volumes(self) -> bool:
        return any(scan.facts.pattern in (ScanPattern.VOLUME, ScanPattern.MAP) for scan in self.scans)

    def visits(self, eye: Eye | None = None) -> list[VisitTime]:
        return sorted({exam.when for exam in self.examinations if eye in (None, exam.eye)}, key=time_order)
