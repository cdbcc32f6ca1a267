"""Reads files and folders into candidates. Nothing is stored, and one bad file does not stop the rest."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from vfdesk.clinic.importing.candidates import Candidate, Unreadable
from vfdesk.clinic.importing.contents import PHOTO_SIDE_PX, contents_of
from vfdesk.clinic.importing.folders import files_in
from vfdesk.clinic.importing.listed_files import completed_by_row, with_content
from vfdesk.clinic.importing.oct import listed_scans, rnfl_candidate, scan_candidate
from vfdesk.clinic.importing.remarks import Remarks
from vfdesk.errors import RefusalError, explained
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.printout import Printout
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import Rnfl, Scan
from vfdesk.exams.screening import ScreeningTest
from vfdesk.exams.treatment import Therapy
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.headers import NO_MEANINGS, ColumnMeanings
from vfdesk.formats.oct.ring_files import RingFiles
from vfdesk.formats.oct.simulated_pictures import is_simulated_picture
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.photo_table import ListedVisit
from vfdesk.formats.scan import Companions, scan_companions
from vfdesk.imaging.likeness import likeness_code
from vfdesk.library.records import PhotoFacts
from vfdesk.phrases import joined, phrase
from vfdesk.progress import Progress, unwatched

# Gives the eye that a photograph seems to show, or refuses a picture that cannot be judged.
Inspect = Callable[[Photograph], Eye | None]
_STRAY_BSCAN = (
    "It is a B-scan that the export beside it does not list. Export the scan again if one is missing."
)
_THUMBNAIL_PX = 320


@dataclass(frozen=True, slots=True)
class Findings:
    candidates: list[Candidate]
    unreadable: list[Unreadable]
    remarks: Remarks = field(default_factory=Remarks)


def scan(
    paths: Sequence[Path],
    inspect: Inspect,
    progress: Progress = unwatched,
    only: Collection[str] = (),
    meanings: ColumnMeanings = NO_MEANINGS,
) -> Findings:
    """Reads everything under the paths. If `only` lists IDs, records of other patients are skipped."""
    return _BatchReader(inspect, progress, only, meanings).run(paths)


def thumbnail(candidate: Candidate) -> Photograph:
    return read_photograph(candidate.path, min_side_px=_THUMBNAIL_PX).content


def _printout(file: Path, digest: str, reading: Reading[Printout]) -> Candidate:
    """Only the PDF is filed. What it proposes waits for a person."""
    printout = reading.content
    waiting = phrase(
        "Its values wait until you confirm them, in the window's Examinations tab: {}.",
        joined("; ", (each.label for each in printout.proposals)),
    )
    caution = joined(" ", [waiting] * bool(printout.proposals) + list(printout.notes[:2]))
    fingerprint = hashlib.sha256(printout.pdf.rstrip(b"\0")).hexdigest()
    return Candidate(file, digest, with_content(reading, printout.facts), fingerprint, caution=caution)


class _BatchReader:
    def __init__(
        self, inspect: Inspect, progress: Progress, only: Collection[str], meanings: ColumnMeanings
    ) -> None:
        self._inspect, self._progress, self._only = inspect, progress, only
        self._meanings, self._remarks = meanings, Remarks()
        self._candidates: list[Candidate] = []
        self._unreadable: list[Unreadable] = []
        self._listed: list[tuple[Path, Reading[ListedVisit]]] = []
        self._listed_scans: list[Candidate] = []
        self._photos: dict[Path, Candidate] = {}
        self._companions: dict[Path, Companions] = {}
        self._bscan_sizes: set[tuple[Path, int, int]] = set()  # a folder, a height and a width
        self._parts: set[Path] = set()  # of scans: they are no photographs, and no scans of their own

    def run(self, paths: Sequence[Path]) -> Findings:
        files = list(
            dict.fromkeys(file for path in paths for file in files_in(path, self._unreadable, self._progress))
        )
        for file in files:
            self._find_companions(file)
        for done, file in enumerate(files):
            self._progress(done, len(files))
            if not (self._parts and file.resolve() in self._parts):
                self._attempt(file.name, partial(self._read, file))
        for done, (image, row) in enumerate(self._listed):
            self._progress(done, len(self._listed))
            label = f"{image.name}, {row.place}"
            self._attempt(label, partial(self._read_listed, image, row), row.identity.patient_id)
        # A photograph that a table describes is not asked about a second time.
        described = {self._photos.get(image.resolve()) for image, _ in self._listed}
        rest = [each for each in self._candidates if each not in described]
        if self._parts:
            rest = [each for each in rest if each.path.resolve() not in self._parts]
        strays = dict.fromkeys(filter(self._is_stray_bscan, rest))
        for each in strays:
            self._refuse(each.label, _STRAY_BSCAN)
        return self._findings({each for each in rest if each not in strays})

    def _findings(self, kept: set[Candidate]) -> Findings:
        places = [place for place, each in enumerate(self._candidates) if each in kept]
        return Findings(
            [*(self._candidates[place] for place in places), *self._listed_scans],
            [replace(each, position=bisect_left(places, each.position)) for each in self._unreadable],
            self._remarks,
        )

    def _refuse(self, label: str, message: str, patient_id: str = "") -> None:
        self._unreadable.append(Unreadable(label, message, patient_id, len(self._candidates)))

    def _is_stray_bscan(self, candidate: Candidate) -> bool:
        facts, folder = candidate.reading.content, candidate.path.parent
        return (
            isinstance(facts, PhotoFacts) and (folder, facts.height_px, facts.width_px) in self._bscan_sizes
        )

    def _find_companions(self, file: Path) -> None:
        self._progress(0, 0)
        with suppress(RefusalError, OSError):  # it is reported when the file is read
            self._companions[file] = scan_companions(file)
            self._parts |= {path.resolve() for path in self._companions[file].values()}

    def _attempt(self, label: str, read: Callable[[], None], patient_id: str = "") -> None:
        try:
            read()
        except Exception as error:
            self._refuse(label, explained(error), patient_id)

    def _read(self, file: Path) -> None:
        contents = contents_of(file, self._meanings)
        self._remarks.add(contents.remarks)
        digest, first = file_checksum(file), len(self._candidates)
        for item in contents.found:
            patient_id = item.case_id if isinstance(item, Rejected) else item.identity.patient_id
            if self._only and patient_id and patient_id not in self._only:
                continue
            if isinstance(item, Rejected):
                self._refuse(", ".join(filter(None, (file.name, item.place))), item.message, item.case_id)
            elif isinstance(item.content, Photograph):
                self._photos[file.resolve()] = self._photo(file, digest, with_content(item, item.content))
                self._candidates.append(self._photos[file.resolve()])
            elif isinstance(item.content, Printout):
                self._candidates.append(_printout(file, digest, with_content(item, item.content)))
            elif isinstance(item.content, ListedVisit):
                self._add_row(file, digest, with_content(item, item.content))
            elif isinstance(item.content, Scan):
                if companions := self._companions.get(file, {}):
                    _, depth_px, ascans = item.content.bscans.shape
                    self._bscan_sizes.add((file.parent, depth_px, ascans))
                self._candidates.append(
                    scan_candidate(file, digest, with_content(item, item.content), companions)
                )
            else:
                self._add(file, digest, with_content(item, item.content))
        if contents.is_simulated:
            self._candidates[first:] = [replace(each, simulated=True) for each in self._candidates[first:]]

    def _add(
        self,
        file: Path,
        digest: str,
        reading: Reading[FieldTest | Rnfl | StatedGcipl | ScreeningTest | Acuity | History | Therapy],
    ) -> None:
        if isinstance(reading.content, Rnfl):
            self._candidates.append(rnfl_candidate(file, digest, with_content(reading, reading.content)))
        elif isinstance(reading.content, FieldTest | StatedGcipl | ScreeningTest | Acuity):
            self._candidates.append(Candidate(file, digest, reading, reading.content.fingerprint))
        elif isinstance(reading.content, Therapy) or reading.content.chart_items():
            self._candidates.append(Candidate(file, digest, reading))

    def _add_row(self, file: Path, digest: str, row: Reading[ListedVisit]) -> None:
        if row.content.image:
            self._listed.append((row.content.image, row))
        for files in row.content.scans:
            label = f"{files.scan.name}, {row.place}"
            self._attempt(
                label, partial(self._read_listed_scan, with_content(row, files)), row.identity.patient_id
            )
        for content in (row.content.field_test, row.content.rnfl, row.content.acuity, row.content.history):
            if content:
                self._add(file, digest, with_content(row, content))

    def _read_listed_scan(self, row: Reading[RingFiles]) -> None:
        self._progress(0, 0)
        for candidate in listed_scans(row):
            self._listed_scans.append(candidate)
            self._parts |= {path.resolve() for path in (candidate.path, *candidate.companions.values())}

    def _photo(self, file: Path, digest: str, reading: Reading[Photograph]) -> Candidate:
        photo, likely_eye, caution = reading.content, None, ""
        try:
            likely_eye = self._inspect(photo)
        except RefusalError as refusal:
            caution = f"It will get no estimate: {refusal.cause[0].lower()}{refusal.cause[1:]}."
        facts = PhotoFacts(photo.full_width_px, photo.full_height_px, photo.camera)
        fingerprint = hashlib.sha256(photo.pixels.tobytes()).hexdigest()
        simulated = is_simulated_picture(file)
        return Candidate(
            file,
            digest,
            with_content(reading, facts),
            fingerprint,
            likely_eye,
            photo.camera_date,
            caution,
            simulated=simulated,
            likeness=b"" if simulated else likeness_code(photo.pixels),  # simulated eyes are all alike
        )

    def _read_listed(self, image: Path, row: Reading[ListedVisit]) -> None:
        if image.resolve() not in self._photos:
            reading = read_photograph(image, min_side_px=PHOTO_SIDE_PX)
            self._photos[image.resolve()] = self._photo(image, file_checksum(image), reading)
        photo = self._photos[image.resolve()]
        own = completed_by_row(photo.reading, row)
        assert isinstance(own.content, PhotoFacts)
        facts = replace(own.content, camera=own.content.camera or row.content.camera)
        self._candidates.append(replace(photo, reading=with_content(own, facts)))
