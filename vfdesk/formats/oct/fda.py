"""Topcon's FDA file: named chunks, each after its length.

eyepy reads it only through packages that bring the GPL. The format is unpublished, so only what its open
descriptions agree on is read: not the layers or the scan's position.
"""

import datetime as dt
import io
import struct
from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Pixels, Scan
from vfdesk.formats.oct.common import EXPORT_AGAIN, check_shape, depth_spacing_mm, pattern_of, spacing_mm

Chunks = dict[bytes, bytes]

_HEADER_BYTES = 15
_BSCANS, _INFRARED, _SCALE = b"@IMG_JPEG", b"@IMG_TRC_02", b"@PARAM_SCAN_04"
_PATIENT, _CAPTURE = b"@PATIENT_INFO_02", b"@CAPTURE_INFO_02"
_EYES = {b"\0": Eye.RIGHT, b"\1": Eye.LEFT}
_RING = 1


def read_fda(path: Path) -> Reading[Scan]:
    try:
        chunks = _chunks(path)
        if _BSCANS not in chunks:
            raise RefusalError("The Topcon FDA file holds no B-scans in a known form", "Export it as DICOM")
        return Reading(
            _scan(chunks), _identity(chunks), _EYES.get(chunks.get(_CAPTURE, b"")[:1]), _visit(chunks)
        )
    except (
        struct.error,
        OSError,
        ValueError,
        SyntaxError,
        IndexError,
        Image.DecompressionBombError,
    ) as error:
        raise RefusalError("The Topcon FDA file is truncated or damaged", EXPORT_AGAIN) from error


def _chunks(path: Path) -> Chunks:
    places, file_bytes = {}, path.stat().st_size
    with path.open("rb") as file:
        file.seek(_HEADER_BYTES)
        while name := file.read(file.read(1)[0]):
            (size_bytes,) = struct.unpack("<I", file.read(4))
            if not name.startswith(b"@") or file.tell() + size_bytes > file_bytes:
                raise ValueError("not a chunk")
            places[name] = file.tell(), size_bytes
            file.seek(size_bytes, io.SEEK_CUR)
        chunks = {}
        for name in places.keys() & {_BSCANS, _INFRARED, _SCALE, _PATIENT, _CAPTURE}:
            file.seek(places[name][0])
            chunks[name] = file.read(places[name][1])
    return chunks


def _scan(chunks: Chunks) -> Scan:
    stream = io.BytesIO(chunks[_BSCANS])
    shape, ascans, depth_px, count = struct.unpack("<B8x3I4x", stream.read(25))
    check_shape(count, depth_px, ascans)
    bscans = np.stack([_picture(stream, ascans, depth_px) for _ in range(count)])
    width_mm, axial_um = struct.unpack_from("<12xd8xd", chunks[_SCALE]) if _SCALE in chunks else (0, 0)
    pattern = pattern_of(count, shape == _RING)
    # A ring's stated width is not its length.
    lateral_mm = None if shape == _RING else spacing_mm(width_mm / ascans)
    return Scan(
        pattern, bscans, _infrared(chunks), lateral_mm, depth_spacing_mm(axial_um / 1000), device="Topcon"
    )


def _infrared(chunks: Chunks) -> Infrared | None:
    if _INFRARED not in chunks:
        return None
    stream = io.BytesIO(chunks[_INFRARED])
    width_px, height_px = struct.unpack("<2I9x", stream.read(17))
    check_shape(1, height_px, width_px)
    return Infrared(_picture(stream, width_px, height_px))


def _picture(stream: io.BytesIO, width_px: int, height_px: int) -> Pixels:
    (size_bytes,) = struct.unpack("<I", stream.read(4))
    with Image.open(io.BytesIO(stream.read(size_bytes)), formats=("JPEG2000", "JPEG")) as image:
        if image.size != (width_px, height_px):
            raise ValueError("not the stated size")
        return np.asarray(image.convert("L"))


def _identity(chunks: Chunks) -> Identity:
    if _PATIENT not in chunks:
        return Identity()
    fields = struct.unpack_from("32s32s32s", chunks[_PATIENT])
    patient_id, given, family = (field.partition(b"\0")[0].decode("latin-1").strip() for field in fields)
    return Identity(patient_id, family, given, _date(chunks[_PATIENT], 105))


def _visit(chunks: Chunks) -> VisitTime | None:
    date = _date(chunks[_CAPTURE], 106) if _CAPTURE in chunks else None
    return VisitTime(date) if date else None


def _date(chunk: bytes, offset: int) -> dt.date | None:
    try:
        return dt.date(*struct.unpack_from("<3H", chunk, offset))
    except ValueError:
        return None
