"""Heidelberg's raw export, `.vol`: ring, line and volume scans."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Layer, Pixels, Scan
from vfdesk.formats.oct import vol_layout as layout
from vfdesk.formats.oct.common import (
    EXPORT_AGAIN,
    MAX_SIDE_PX,
    SPECTRALIS,
    boundary_px,
    bscan_paths_mm,
    check_shape,
    depth_spacing_mm,
    displayed,
    pattern_of,
    spacing_mm,
    spacing_pair_mm,
)
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase

Header = dict[str, Any]

_EYES = {eye.value: eye for eye in Eye}
_LARGEST_BSCAN_HEADER_BYTES = 1 << 22
_SAME_PLACE_MM = 0.3


def read_vol(path: Path) -> Reading[Scan]:
    with path.open("rb") as file:
        header = _header(file, path.stat().st_size)
        width_px, height_px = header["infrared_px"]
        infrared = np.frombuffer(file.read(width_px * height_px), np.uint8).reshape(height_px, width_px)
        bscans, ends_mm, layers_px = _bscans(file, header)
    paths_mm = bscan_paths_mm(ends_mm, _are_rings(ends_mm, header["pattern"]), header["ascans"])
    simulated = header["mark"].startswith(layout.SIMULATED_MARK)
    scan = Scan(
        pattern_of(header["count"], header["pattern"] == layout.RING),
        bscans,
        Infrared(infrared, spacing_pair_mm(*header["infrared_mm"])) if infrared.size else None,
        spacing_mm(header["lateral_mm"]),
        depth_spacing_mm(header["axial_mm"]),
        paths_mm,
        layers_px,
        layout.SIMULATOR if simulated else SPECTRALIS,
        simulated,
    )
    identity = Identity(_text(header["patient_id"]), birth_date=layout.date_of(header["birth_days"]))
    scan_days = (
        int(header["filetime"]) // layout.FILETIME_PER_DAY - (layout.DAY_ZERO - layout.FILETIME_ZERO).days
    )
    when = layout.visit_of(scan_days, header["visit_days"])
    return Reading(scan, identity, _EYES.get(_text(header["eye"])), when)


def _are_rings(ends_mm: Floats, pattern: int) -> Iterator[bool]:
    """Among radial lines, a ring shows by its second end: that is the centre, where the lines cross."""
    for _, second_mm in ends_mm:
        if pattern == layout.RADIALS_AND_RINGS:
            yield bool(np.linalg.norm(second_mm - ends_mm[0].mean(axis=0)) < _SAME_PLACE_MM)
        else:
            yield pattern == layout.RING


def _header(file: BinaryIO, file_bytes: int) -> Header:
    """Reads the header, and checks that the file holds all that it promises."""
    if file_bytes < layout.HEADER.itemsize:
        raise RefusalError("The Heidelberg .vol file is truncated inside its header", EXPORT_AGAIN)
    record = np.frombuffer(file.read(layout.HEADER.itemsize), layout.HEADER)[0]
    header = {name: record[name].tolist() for name in layout.HEADER.names or ()}
    check_shape(header["count"], header["depth_px"], header["ascans"])
    width_px, height_px = header["infrared_px"]
    if not (0 <= width_px <= MAX_SIDE_PX and 0 <= height_px <= MAX_SIDE_PX):
        raise _damaged(f"an infrared image of {width_px} × {height_px} pixels")
    if not layout.BSCAN_HEADER.itemsize <= header["bscan_header_bytes"] <= _LARGEST_BSCAN_HEADER_BYTES:
        raise _damaged(f"B-scan headers of {header['bscan_header_bytes']} bytes")
    pixel_bytes = header["depth_px"] * header["ascans"] * layout.SAMPLE.itemsize
    needed_bytes = file.tell() + width_px * height_px
    needed_bytes += header["count"] * (header["bscan_header_bytes"] + pixel_bytes)
    if file_bytes < needed_bytes:
        raise RefusalError(
            phrase(
                "The Heidelberg .vol file is truncated: it has {:,} of {:,} bytes", file_bytes, needed_bytes
            ),
            EXPORT_AGAIN,
        )
    return header


def _bscans(file: BinaryIO, header: Header) -> tuple[Pixels, Floats, dict[Layer, Floats]]:
    count, depth_px, ascans = header["count"], header["depth_px"], header["ascans"]
    bscans, ends_mm = np.empty((count, depth_px, ascans), np.uint8), np.empty((count, 2, 2))
    layers_px: dict[Layer, Floats] = {}
    for index in range(count):
        ends_mm[index], rows_px = _bscan_header(file.read(header["bscan_header_bytes"]), ascans, depth_px)
        for layer, row in layout.LAYER_ROWS.items():
            if row < len(rows_px) and np.isfinite(rows_px[row]).any():
                if layer not in layers_px:
                    layers_px[layer] = np.full((count, ascans), np.nan)
                layers_px[layer][index] = rows_px[row]
        linear = np.frombuffer(file.read(depth_px * ascans * layout.SAMPLE.itemsize), layout.SAMPLE)
        bscans[index] = displayed(linear).reshape(depth_px, ascans)
    return bscans, ends_mm, layers_px


def _bscan_header(data: bytes, ascans: int, depth_px: int) -> tuple[Floats, Floats]:
    record = np.frombuffer(data, layout.BSCAN_HEADER, count=1)[0]
    rows, offset = int(record["layer_count"]), int(record["layer_offset"])
    # Writers differ in what they put here, but a size that is stated twice shows that the offsets are right.
    if not record["version"].startswith(b"HSF-BS") and record["size_bytes"] != len(data):
        raise _damaged("sizes that do not lead to a B-scan")
    if not (rows >= 0 and 0 <= offset <= len(data) - rows * ascans * layout.SAMPLE.itemsize):
        raise _damaged(f"{rows} layers at byte {offset}")
    stated_px = np.frombuffer(data, layout.SAMPLE, rows * ascans, offset).reshape(rows, ascans)
    return record["ends_mm"], boundary_px(stated_px, depth_px)


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("latin-1").strip()


def _damaged(stated: str) -> RefusalError:
    return RefusalError(
        phrase("The Heidelberg .vol file's header is damaged: it states {}", stated), EXPORT_AGAIN
    )
