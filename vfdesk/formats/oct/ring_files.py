"""A ring scan as a table names it: one file under `scan`, or two pictures under `infrared` and `bscan`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Scan, ScanPattern
from vfdesk.formats.files import SCAN_KINDS, FileKind, kind_of
from vfdesk.formats.oct.common import Companions
from vfdesk.formats.values import shows_other_eye
from vfdesk.phrases import phrase

if TYPE_CHECKING:
    from vfdesk.formats.table import Row


@dataclass(frozen=True, slots=True)
class RingFiles:
    scan: Path  # with `infrared`, a picture of the B-scan
    infrared: Path | None = None
    said_simulated: bool = False  # counts for pictures alone, which lose their mark when they are edited
    companions: Companions | None = field(default=None, repr=False)
    place: str | None = None  # of the scan in its file, where that is known

    def read(self, eye: Eye | None) -> Reading[Scan]:
        """Reads the one ring scan. Its eye is the file's own, or else the given one."""
        from vfdesk.formats.scan import read_image_pair, read_scan, scan_at  # a photograph alone needs none

        if self.infrared:
            reading = read_image_pair(self.infrared, self.scan)
            scan = replace(reading.content, simulated=reading.content.simulated or self.said_simulated)
            return replace(reading, content=scan, eye=eye)
        readings = read_scan(self.scan, self.companions)
        if self.place is not None and all(each.place != self.place for each in readings):
            return Reading(scan_at(self.scan, self.companions, self.place), readings[0].identity, eye, None)
        rings = [
            r
            for r in readings
            if r.content.pattern is ScanPattern.RING
            and not r.content.is_outer_ring
            and self.place in (None, r.place)
        ]
        if not rings:
            raise RefusalError("The file holds no ring scan", "Use a ring scan round the disc")
        suitable = [ring for ring in rings if eye is None or ring.eye is not eye.other]
        if eye and not suitable:
            raise shows_other_eye(eye)
        if len(suitable) > 1:
            raise RefusalError(
                phrase("The file holds {} ring scans", len(suitable)), "Give the eye, or export one scan"
            )
        return replace(suitable[0], eye=suitable[0].eye or eye)


def holds_scans(path: Path) -> bool:
    """Whether the file holds OCT scans, and not a photograph."""
    if (kind := kind_of(path)) is FileKind.DICOM:
        from vfdesk.formats.dicom import open_dicom
        from vfdesk.formats.oct.dicom_tomography import is_tomography

        return is_tomography(open_dicom(path))
    return kind in (*SCAN_KINDS, FileKind.XML)


def read_ring_files(row: "Row") -> RingFiles | None:
    scan, infrared, bscan = (row.path(column) for column in ("scan", "infrared", "bscan"))
    if infrared and bscan and not scan:
        return RingFiles(bscan, infrared, bool(row.yes_no("simulated")))
    if infrared or bscan:
        raise row.refusal("its ring scan is unclear", "Give either scan, or both infrared and bscan")
    return RingFiles(scan) if scan else None
