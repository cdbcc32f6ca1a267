"""Estimates for photographs and OCT that are given as files, without a library."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import PHOTO_SIDE_PX, Mend, Photograph
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import RNFL_INPUTS, DatedRnfl, Scan, rnfl_if_any
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.oct.ring_files import RingFiles, holds_scans
from vfdesk.formats.oct.simulated_pictures import is_simulated_file
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.values import shows_other_eye
from vfdesk.progress import unwatched
from vfdesk.subjects.oct.inference.estimator import Estimator
from vfdesk.subjects.oct.results import Fusion, Occlusions
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto

_TRAIN_ONE = "The released ring-policy is simulated, and refuses a real patient: train and adopt your own"


@dataclass(frozen=True, slots=True)
class EstimateCase:
    case_id: str
    image: Path | None
    eye: Eye | None  # may be left to a DICOM file's tags
    history: History = field(default_factory=History)
    years_ahead: float = 0.0
    rnfl: DatedRnfl | None = None
    ring: RingFiles | None = None
    notes: tuple[str, ...] = ()  # on optional inputs that could not be read
    mend: Mend | None = None
    decoded: Future[Reading[Photograph]] | None = field(default=None, repr=False)  # `image`, if begun early
    said_simulated: bool = field(default=False, repr=False)  # by its table

    @property
    def simulated(self) -> bool:
        files = (self.image, self.ring and self.ring.scan, self.ring and self.ring.infrared)
        return self.said_simulated or any(is_simulated_file(path) for path in files if path)


def file_case(
    path: Path,
    eye: Eye | None,
    years_ahead: float = 0.0,
    mend: Mend | None = None,
    decoded: Future[Reading[Photograph]] | None = None,
) -> EstimateCase | Rejected:
    """Makes the case of a photograph, or of a file with a ring scan."""
    try:
        image, ring = (None, RingFiles(path)) if holds_scans(path) else (path, None)
    except RefusalError as refusal:
        return Rejected(path.name, "", str(refusal))
    return EstimateCase(path.name, image, eye, years_ahead=years_ahead, ring=ring, mend=mend, decoded=decoded)


def examine_case(estimator: Estimator, case: EstimateCase) -> EncodedPhoto:
    assert case.image is not None
    photo, eye = _photograph(case.image, case)
    return estimator.examine(photo, eye, file_checksum=file_checksum(case.image))


def estimate_case(estimator: Estimator, case: EstimateCase) -> tuple[Eye, FieldEstimate]:
    """Uses a ring scan's images if a model takes them, else the photograph, the RNFL values or both."""
    if case.ring:
        reading = case.ring.read(case.eye)
        scan, eye = reading.content, _known(reading.eye)
        if model := estimator.oct.ring(scan.simulated):
            _check_present(case)
            estimate = model.fuse(scan, eye, case.history).soft
            return eye, _with_unused(estimate, case)
        case = _with_scanned_rnfl(replace(case, eye=eye), scan)
    if case.image and (estimator.models or not case.rnfl):
        eye, estimate = _from_photograph(estimator, case, case.image)
    else:
        assert case.rnfl is not None
        _check_present(case)
        eye, estimate = _known(case.eye), estimator.oct.from_rnfl(case.rnfl, case.history)
    return eye, _with_unused(estimate, case)


def explain_ring(estimator: Estimator, ring: RingFiles, eye: Eye | None) -> tuple[Eye, Fusion, Occlusions]:
    from vfdesk.subjects.oct.inference.occlusion import ring_occlusions

    reading = ring.read(eye)
    scan, eye = reading.content, _known(reading.eye)
    if (model := estimator.oct.ring(scan.simulated)) is None:
        raise RefusalError("No model in use takes the images of this ring scan", _TRAIN_ONE)
    return eye, model.fuse(scan, eye, History()), ring_occlusions(model, scan, eye, unwatched)


def _from_photograph(estimator: Estimator, case: EstimateCase, image: Path) -> tuple[Eye, FieldEstimate]:
    photo, eye = _photograph(image, case)
    try:
        examined = estimator.examine(photo, eye, file_checksum=file_checksum(image))
    except RefusalError as unfit:
        if case.rnfl is None or case.years_ahead:
            raise
        return eye, estimator.oct.instead_of_photograph(unfit, case.rnfl, case.history)
    return eye, estimator.estimate(examined, case.history, case.years_ahead, case.rnfl)


def _with_scanned_rnfl(case: EstimateCase, scan: Scan) -> EstimateCase:
    scanned = rnfl_if_any(scan)
    rnfl = DatedRnfl(scanned) if scanned else case.rnfl
    if rnfl is None and case.image is None:
        raise RefusalError(
            "No model in use takes the images of this ring scan, and it has no RNFL values",
            _TRAIN_ONE,
        )
    return replace(case, rnfl=rnfl)


def _with_unused(estimate: FieldEstimate, case: EstimateCase) -> FieldEstimate:
    given = ["image"] * bool(case.image) + [*RNFL_INPUTS] * bool(case.rnfl)
    given += ["infrared", "bscan"] * bool(case.ring)
    unused = dict.fromkeys(
        key for key in (*estimate.inputs_unused, *given) if key not in estimate.inputs_used
    )
    return replace(estimate, inputs_unused=tuple(unused), notes=(*estimate.notes, *case.notes))


def _photograph(image: Path, case: EstimateCase) -> tuple[Photograph, Eye]:
    reading = case.decoded.result() if case.decoded else read_photograph(image, min_side_px=PHOTO_SIDE_PX)
    eye = case.eye
    if eye and reading.eye and eye is not reading.eye:
        raise shows_other_eye(eye)
    return reading.content.mended(case.mend) if case.mend else reading.content, _known(eye or reading.eye)


def _known(eye: Eye | None) -> Eye:
    if eye is None:
        raise RefusalError(
            "Nothing says which eye this is", "Give OD or OS, with --eye or in a column named eye"
        )
    return eye


def _check_present(case: EstimateCase) -> None:
    if case.years_ahead:
        raise RefusalError("OCT gives only the present field", "Leave the years out, or give a photograph")
