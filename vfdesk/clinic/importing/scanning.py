"""From files and folders to candidates. Nothing is stored, and one bad file stops nothing."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from vfdesk.clinic.importing.candidates import Candidate, Unreadable, field_fingerprint
from vfdesk.clinic.importing.identities import differences, merged
from vfdesk.clinic.progress import Progress, unwatched
from vfdesk.errors import RefusalError, explained
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import ITEM_LABELS, History
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.detect import read_file
from vfdesk.formats.files import Kind, kind_of
from vfdesk.formats.history_table import read_history_table
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.photo_table import PHOTO_COLUMNS, ListedVisit, lists_photographs, read_photo_table
from vfdesk.formats.table import read_table
from vfdesk.library.originals import file_digest
from vfdesk.library.records import PhotoFacts

# Gives the eye that a photograph seems to show, or refuses a picture that cannot be judged.
Inspect = Callable[[Photograph], Eye | None]
Held = TypeVar("Held")
Found = Reading[Photograph | FieldTest | History | ListedVisit] | Rejected

_CLUTTER = {"thumbs.db", "desktop.ini", "dicomdir", "__macosx"}
_SIDE_PX = 960  # fingerprints depend on it
_THUMBNAIL_PX = 320


@dataclass(frozen=True, slots=True)
class Scan:
    candidates: list[Candidate]
    unreadable: list[Unreadable]


def scan(
    paths: Sequence[Path], inspect: Inspect, progress: Progress = unwatched, only: Collection[str] = ()
) -> Scan:
    """With `only`, whatever names another patient's ID is passed over."""
    return _Scanner(inspect, progress, only).run(paths)


def thumbnail(candidate: Candidate) -> Photograph:
    return read_photograph(candidate.path, min_side_px=_THUMBNAIL_PX).content


class _Scanner:
    def __init__(self, inspect: Inspect, progress: Progress, only: Collection[str]) -> None:
        self._inspect, self._progress, self._only = inspect, progress, only
        self._candidates: list[Candidate] = []
        self._unreadable: list[Unreadable] = []
        self._listed: list[tuple[Path, Reading[ListedVisit]]] = []
        self._photos: dict[Path, Candidate] = {}

    def run(self, paths: Sequence[Path]) -> Scan:
        files = list(dict.fromkeys(file for path in paths for file in self._files(path)))
        for done, file in enumerate(files):
            self._progress(done, len(files))
            self._attempt(file.name, partial(self._read, file))
        for done, (image, row) in enumerate(self._listed):
            self._progress(done, len(self._listed))
            label = f"{image.name}, {row.place}"
            self._attempt(label, partial(self._read_listed, image, row), row.identity.patient_id)
        # A photograph that a table describes is not asked about a second time.
        described = {self._photos.get(image.resolve()) for image, _ in self._listed}
        return Scan([each for each in self._candidates if each not in described], self._unreadable)

    def _attempt(self, label: str, read: Callable[[], None], patient_id: str = "") -> None:
        try:
            read()
        except Exception as error:
            self._unreadable.append(Unreadable(label, explained(error), patient_id))

    def _files(self, path: Path) -> list[Path]:
        files = list(self._walk(path)) if os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)
        if not files:
            self._unreadable.append(Unreadable(path.name, "The folder holds no files. Choose another."))
        return files

    def _walk(self, top: Path) -> Iterator[Path]:
        def closed(error: OSError) -> None:
            message = f"The folder cannot be opened ({error.strerror}). Check that you may read it."
            self._unreadable.append(Unreadable(Path(error.filename).name, message))

        for folder, subfolders, names in os.walk(top, onerror=closed):
            self._progress(0, 0)
            subfolders[:] = _without_clutter(subfolders)
            yield from (Path(folder, name) for name in _without_clutter(names))

    def _read(self, file: Path) -> None:
        found, digest = _contents(file), file_digest(file)
        for item in found:
            patient_id = item.case_id if isinstance(item, Rejected) else item.identity.patient_id
            if self._only and patient_id and patient_id not in self._only:
                continue
            if isinstance(item, Rejected):
                self._unreadable.append(Unreadable(f"{file.name}, {item.place}", item.message, item.case_id))
            elif isinstance(item.content, Photograph):
                self._photos[file.resolve()] = self._photo(file, digest, _with(item, item.content))
                self._candidates.append(self._photos[file.resolve()])
            elif isinstance(item.content, ListedVisit):
                self._add_row(file, digest, _with(item, item.content))
            else:
                self._add(file, digest, _with(item, item.content))

    def _add(self, file: Path, digest: str, reading: Reading[FieldTest | History]) -> None:
        if isinstance(reading.content, FieldTest):
            self._candidates.append(Candidate(file, digest, reading, field_fingerprint(reading.content)))
        elif reading.content.known_items():
            self._candidates.append(Candidate(file, digest, reading))

    def _add_row(self, file: Path, digest: str, row: Reading[ListedVisit]) -> None:
        if row.content.image:
            self._listed.append((row.content.image, row))
        for content in (row.content.field_test, row.content.history):
            if content:
                self._add(file, digest, _with(row, content))

    def _photo(self, file: Path, digest: str, reading: Reading[Photograph]) -> Candidate:
        photo, likely_eye, caution = reading.content, None, ""
        try:
            likely_eye = self._inspect(photo)
        except RefusalError as refusal:
            caution = f"It will get no estimate: {refusal.cause[0].lower()}{refusal.cause[1:]}."
        facts = PhotoFacts(photo.full_width_px, photo.full_height_px, photo.camera)
        fingerprint = hashlib.sha256(photo.pixels.tobytes()).hexdigest()
        return Candidate(
            file, digest, _with(reading, facts), fingerprint, likely_eye, photo.camera_date, caution
        )

    def _read_listed(self, image: Path, row: Reading[ListedVisit]) -> None:
        if image.resolve() not in self._photos:
            reading = read_photograph(image, min_side_px=_SIDE_PX)
            self._photos[image.resolve()] = self._photo(image, file_digest(image), reading)
        photo = self._photos[image.resolve()]
        own = photo.reading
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
                f"The table and the photograph's own tags differ in {' and '.join(disputed)}",
                "Correct the table",
            )
        assert isinstance(own.content, PhotoFacts)
        facts = replace(own.content, camera=own.content.camera or row.content.camera)
        described = Reading(
            facts, merged(own.identity, row.identity), own.eye or row.eye, own.when or row.when
        )
        self._candidates.append(replace(photo, reading=described))


def _with(reading: Reading[object], content: Held) -> Reading[Held]:
    return Reading(content, reading.identity, reading.eye, reading.when, reading.place)


def _without_clutter(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "~$")) and name.lower() not in _CLUTTER)


def _contents(file: Path) -> Sequence[Found]:
    if kind_of(file) in (Kind.OTHER, Kind.WORKBOOK):
        try:
            table = read_table(file, expect=(*PHOTO_COLUMNS, "pattern", "p1", *ITEM_LABELS))
        except RefusalError:
            pass  # it may be a perimeter's export; if not, `read_file` says what is wrong
        else:
            if lists_photographs(table):
                return read_photo_table(table)
            if {"pattern", "p1"}.isdisjoint(table.columns) and not ITEM_LABELS.keys().isdisjoint(
                table.columns
            ):
                return read_history_table(file)
    return read_file(file, min_side_px=_SIDE_PX)
