"""Reads the images that acuity is estimated from: a scan's file, a picture, or a folder of B-scans."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import Photograph
from vfdesk.exams.scan import Pixels, ScanPattern
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.files import FileKind, kind_of
from vfdesk.formats.oct.common import MAX_BSCANS, Companions
from vfdesk.formats.oct.pictures import read_grey
from vfdesk.formats.oct.ring_files import holds_scans
from vfdesk.formats.oct.simulated_pictures import is_simulated_picture
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.table import Row, Table
from vfdesk.formats.values import shows_other_eye
from vfdesk.imaging.quality import check_picture
from vfdesk.imaging.retina import Retina
from vfdesk.phrases import joined, phrase
from vfdesk.subjects.acuity.inference.views import (
    bscan_views,
    chosen_frames,
    looks_like_bscan,
    looks_like_ring,
    photo_view,
)
from vfdesk.subjects.acuity.results import DISC, INPUTS, MACULA, PHOTO, site_of

_PHOTO_SIDE_PX = 480
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp")


class DiscScanError(RefusalError):
    """A scan given as the macula's shows the disc, so it can serve as the other OCT input."""


@dataclass(frozen=True, slots=True, eq=False)
class ScanFrames:
    """The B-scans chosen from one scan."""

    bscans: Pixels
    count: int  # in the whole scan
    simulated: bool
    device: str = ""
    eye: Eye | None = None  # as its file says

    def views(self, side_px: int, widening: float = 1.0) -> Pixels:
        return bscan_views(self.bscans, round(side_px * widening), side_px)


@dataclass(frozen=True, slots=True, eq=False)
class FundusPicture:
    photograph: Photograph
    retina: Retina
    simulated: bool
    eye: Eye | None  # as its file says
    count: int = 1

    def views(self, side_px: int, widening: float = 1.0) -> Pixels:
        return photo_view(self.retina, side_px)


@dataclass(frozen=True, slots=True)
class ImageFile:
    path: Path
    companions: Companions | None = field(default=None, repr=False)
    place: str | None = None  # which scan of the file, where that is known

    def checksum(self, eye: Eye) -> str:
        if self.path.is_dir():
            return hashlib.sha256("".join(map(file_checksum, _pictures_in(self.path))).encode()).hexdigest()
        # Only an E2E file can hold both eyes, or several visits.
        part = f"{eye.value} {self.place}" if kind_of(self.path) is FileKind.E2E else ""
        return file_checksum(self.path) + part

    def read(self, name: str, eye: Eye | None) -> ScanFrames | FundusPicture:
        """Reads the file as the named input. Refuses an image of another kind, or of the other eye."""
        if name == PHOTO:
            return self._photograph(eye)
        if self.path.is_dir() or not holds_scans(self.path):
            frames = _picture_frames(_pictures_in(self.path) if self.path.is_dir() else [self.path])
        else:
            frames = self._frames(name, eye)
        if 2 * sum(map(looks_like_bscan, frames.bscans)) < len(frames.bscans):
            raise RefusalError(
                "It shows no layers of a retina: it is blank, noise, or not an OCT B-scan",
                "Give the B-scan alone, without the infrared image beside it, or scan the eye again",
            )
        if name == MACULA and 2 * sum(map(looks_like_ring, frames.bscans)) > len(frames.bscans):
            raise _of_the_disc("Its ends meet and large vessels cross it, so it seems a ring of the disc")
        return frames

    def _photograph(self, eye: Eye | None) -> FundusPicture:
        reading = read_photograph(self.path, min_side_px=_PHOTO_SIDE_PX)
        if eye and reading.eye is eye.other:
            raise shows_other_eye(eye)
        retina = Retina.of(reading.content.pixels)
        check_picture(retina)
        return FundusPicture(reading.content, retina, is_simulated_picture(self.path), reading.eye)

    def _frames(self, name: str, eye: Eye | None) -> ScanFrames:
        from vfdesk.formats.scan import read_scan

        readings = [
            each for each in read_scan(self.path, self.companions) if self.place in (None, each.place)
        ]
        own = [each for each in readings if eye is None or each.eye is not eye.other]
        if eye and not own:
            raise shows_other_eye(eye)
        if not (own := [each for each in own if each.content.pattern is not ScanPattern.MAP]):
            raise RefusalError("A thickness map holds no B-scans", "Give the scan that it was made from")
        sited = [(each, site_of(each.content)) for each in own]
        suitable = [each for each, site in sited if site in (name, None)]
        if name == DISC:
            rings = [each for each in own if each.content.pattern is ScanPattern.RING]
            suitable = rings or [each for each, site in sited if site == DISC] or suitable
        if not suitable and name == DISC:
            raise RefusalError("The scan is of the macula, not of the disc", "Give it as the macular OCT")
        if not suitable:
            raise _of_the_disc("The scan is of the disc")
        if len(suitable) > 1:
            raise RefusalError(
                phrase("The file holds {} such scans", len(suitable)), "Give the eye, or export one"
            )
        scan, count = suitable[0].content, len(suitable[0].content.bscans)
        return ScanFrames(
            scan.bscans[chosen_frames(count)], count, scan.simulated, scan.device, suitable[0].eye
        )


def _of_the_disc(cause: str) -> DiscScanError:
    return DiscScanError(phrase("{}, not of the macula", cause), "Give a scan through the fovea")


def _pictures_in(folder: Path) -> list[Path]:
    """Lists a folder's pictures in numerical order, so that 10 follows 9."""
    paths = [p for p in folder.glob("[!.]*") if p.suffix.lower() in _PICTURE_SUFFIXES]
    if not 1 <= len(paths) <= MAX_BSCANS:
        raise RefusalError(
            phrase("The folder {} holds {} pictures", folder.name, len(paths)), "Put one scan's B-scans in it"
        )
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name))


def _picture_frames(paths: list[Path]) -> ScanFrames:
    chosen = [paths[place] for place in chosen_frames(len(paths))]
    bscans = [read_grey(path) for path in chosen]
    if len({bscan.shape for bscan in bscans}) > 1:
        raise RefusalError("The folder's pictures differ in size", "Keep only one scan's B-scans in it")
    return ScanFrames(np.stack(bscans), len(paths), all(map(is_simulated_picture, chosen)))


def require_image_columns(table: Table) -> None:
    if set(INPUTS).isdisjoint(table.columns):
        raise RefusalError(
            "The table has no column that names an image",
            "Give any of macula (macular OCT), disc (disc OCT) and image (the photograph)",
        )


def read_image_files(row: Row) -> dict[str, ImageFile]:
    """Gives a row's files by input. A table with one kind of image may list B-scans under `image`."""
    paths = {name: path for name in INPUTS if (path := row.path(name))}
    if not paths:
        raise row.refusal("it names no image", phrase("Give a path under any of {}", joined(", ", INPUTS)))
    for name, path in paths.items():
        if not (path.is_file() or path.is_dir()):
            raise row.refusal(
                phrase("there is no file {}", path.name), "Give its path, relative to the table", name
            )
    if {MACULA, DISC}.isdisjoint(row.table.columns) and _is_oct(paths[PHOTO]):
        paths = {MACULA: paths[PHOTO]}
    return {name: ImageFile(path.resolve()) for name, path in paths.items()}


def _is_oct(path: Path) -> bool:
    if path.is_dir() or holds_scans(path):
        return True
    pixels = read_photograph(path, min_side_px=64).content.pixels
    return bool(np.percentile(np.ptp(pixels, axis=2), 90) < 6) and looks_like_bscan(pixels[..., 1])
