"""Reads OCT scans of any supported format. Readers are imported on need, since some are slow to load."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.exams.scan import Scan
from vfdesk.formats.files import FileKind, check_size, kind_of
from vfdesk.formats.oct.common import MAX_FILE_MEGAVOXELS, MAX_SCAN_MB, MAX_SCANS, Companions, PendingScan
from vfdesk.formats.oct.fda import read_fda
from vfdesk.formats.oct.heyex_xml import heyex_companions, heyex_scans, is_heyex
from vfdesk.formats.oct.pictures import INFRARED, read_image_pair
from vfdesk.formats.oct.series import JoinedSeries, parts_of, with_only_bscans
from vfdesk.formats.oct.vol import read_vol
from vfdesk.formats.oct.vol_writer import write_vol
from vfdesk.formats.xml_tree import read_xml
from vfdesk.phrases import phrase

__all__ = [
    "INFRARED",
    "Companions",
    "read_each_scan",
    "read_image_pair",
    "read_scan",
    "scan_at",
    "scan_companions",
    "write_vol",
]


def read_scan(path: Path, companions: Companions | None = None) -> list[Reading[Scan]]:
    """The file's readable scans, of which there is at least one. Companions default to those beside it."""
    return [found for found in read_each_scan(path, companions) if isinstance(found, Reading)]


def read_each_scan(path: Path, companions: Companions | None = None) -> list[Reading[Scan] | Rejected]:
    """The file's scans, with the unreadable ones as `Rejected`.

    If none can be read, the file is refused for the first one's reason.
    """
    found: list[Reading[Scan] | Rejected] = []
    refusals, voxels = [], 0
    for number, read in _numbered(path, companions):
        try:
            reading = read()
            found += _listed(reading, number, isinstance(read, JoinedSeries))
            scan = reading.content
            voxels += scan.bscans.size + (scan.infrared.pixels.size if scan.infrared else 0)
        except RefusalError as refusal:
            refusals.append(refusal)
            found.append(Rejected("", f"scan {number}", f"Scan {number}: {refusal}"))
        # An XML export can name one picture any number of times, so its size bounds nothing.
        if len(found) > MAX_SCANS or voxels > MAX_FILE_MEGAVOXELS * 1_000_000:
            raise RefusalError(
                phrase(
                    "The file holds more than {:,} scans or {:,} million pixels",
                    MAX_SCANS,
                    MAX_FILE_MEGAVOXELS,
                ),
                "Export less at a time",
            )
    if not found:
        raise RefusalError("The file holds no OCT B-scan", "Export the OCT series from the device")
    if len(refusals) == len(found):
        raise refusals[0]
    return found


def scan_at(path: Path, companions: Companions | None, place: str) -> Scan:
    """The scan at a stored place.

    A place from 0.1.0 may be that of a series which is now split, or of one B-scan of a volume.
    """
    for number, read in _numbered(path, companions):
        numbers = range(number, number + (read.count if isinstance(read, JoinedSeries) else 1))
        singles = {_place(each): each - number for each in numbers}
        if place in singles:
            return (
                with_only_bscans(read().content, [singles[place]])
                if isinstance(read, JoinedSeries)
                else read().content
            )
        if place.startswith(f"scan {number}, "):
            for reading in _listed(read(), number, isinstance(read, JoinedSeries)):
                if reading.place == place:
                    return reading.content
    raise RefusalError("The scan is no longer found in its file", "Remove it, and import the file again")


def _numbered(path: Path, companions: Companions | None) -> Iterator[tuple[int, PendingScan]]:
    number = 1
    for read in _pending(path, scan_companions(path) if companions is None else companions):
        yield number, read
        number += read.count if isinstance(read, JoinedSeries) else 1


def _place(number: int) -> str:
    return f"scan {number}" if number > 1 else ""


def _listed(series: Reading[Scan], number: int, is_joined: bool) -> list[Reading[Scan]]:
    parts = parts_of(series.content) or ({"volume": series.content} if is_joined else {})
    named = [replace(series, content=scan, place=f"scan {number}, {name}") for name, scan in parts.items()]
    return named or [replace(series, place=_place(number))]


def scan_companions(path: Path) -> Companions:
    """The files beside it that belong to the same export. Empty for a file that is no scan."""
    kind = kind_of(path)
    if kind is FileKind.XML and is_heyex(root := read_xml(path)):
        return heyex_companions(path, root)
    if kind is FileKind.DICOM:
        from vfdesk.formats.dicom import open_dicom
        from vfdesk.formats.oct.dicom_tomography import dicom_companions, is_tomography

        if is_tomography(dataset := open_dicom(path)):
            return dicom_companions(path, dataset)
    return {}


def _pending(path: Path, companions: Companions) -> Iterable[PendingScan]:
    kind = kind_of(path)
    check_size(path, MAX_SCAN_MB)
    match kind:
        case FileKind.VOL:
            return [partial(read_vol, path)]
        case FileKind.FDA:
            return [partial(read_fda, path)]
        case FileKind.THICKNESS_MAP:
            from vfdesk.formats.thickness_map import read_thickness_map

            return [partial(read_thickness_map, path)]
        case FileKind.E2E:
            from vfdesk.formats.oct.e2e import e2e_scans

            return e2e_scans(path)
        case FileKind.XML if is_heyex(root := read_xml(path)):
            return heyex_scans(root, companions)
        case FileKind.DICOM:
            from vfdesk.formats.dicom import open_dicom
            from vfdesk.formats.oct.dicom_tomography import is_tomography, read_dicom_tomography

            if is_tomography(dataset := open_dicom(path)):
                return [partial(read_dicom_tomography, dataset, companions)]
    raise RefusalError(
        "The file is not an OCT scan in a known format",
        "Give a Heidelberg .vol, XML or E2E file, a Topcon FDA file, DICOM tomography or a thickness map",
    )
