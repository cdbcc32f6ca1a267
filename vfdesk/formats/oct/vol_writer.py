"""Writes a scan as a Heidelberg `.vol` file, so that simulated eyes are read just as real ones are."""

from pathlib import Path

import numpy as np

from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Scan, ScanPattern
from vfdesk.formats.oct import vol_layout as layout
from vfdesk.perimetry.grids import Floats

_PATTERNS = {ScanPattern.LINE: layout.LINE, ScanPattern.RING: layout.RING, ScanPattern.VOLUME: layout.VOLUME}
_MISSING = float(np.finfo(np.float32).max)


def write_vol(path: Path, reading: Reading[Scan]) -> None:
    """The format has room for an ID of 20 characters and a birth date, but for no name and no `years`."""
    scan = reading.content
    rows = max((layout.LAYER_ROWS[layer] + 1 for layer in scan.layers_px), default=0)
    size_bytes = layout.BSCAN_HEADER.itemsize + rows * scan.bscans.shape[2] * layout.SAMPLE.itemsize
    with path.open("wb") as file:
        file.write(_header(reading, size_bytes))
        if scan.infrared:
            file.write(scan.infrared.pixels.tobytes())
        for index, pixels in enumerate(scan.bscans):
            file.write(_bscan_header(scan, index, rows, size_bytes))
            file.write(((pixels / 255) ** 4).astype(layout.SAMPLE).tobytes())


def _header(reading: Reading[Scan], bscan_header_bytes: int) -> bytes:
    scan, patient_id = reading.content, reading.identity.patient_id.encode("latin-1")
    if len(patient_id) >= layout.HEADER["patient_id"].itemsize:
        raise ValueError("the ID does not fit a .vol header")
    header = np.zeros((), layout.HEADER)
    header["version"], header["pattern"] = b"HSF-OCT-103", _PATTERNS[scan.pattern]
    header["count"], header["depth_px"], header["ascans"] = scan.bscans.shape
    header["lateral_mm"], header["axial_mm"] = scan.lateral_mm_per_px or 0, scan.axial_mm_per_px or 0
    header["bscan_header_bytes"], header["patient_id"] = bscan_header_bytes, patient_id
    if scan.paths_mm is not None and len(scan.paths_mm) > 1:
        header["between_mm"] = np.linalg.norm(scan.paths_mm[1, 0] - scan.paths_mm[0, 0])
    if scan.infrared:
        header["infrared_px"] = scan.infrared.pixels.shape[::-1]
        header["infrared_mm"] = scan.infrared.mm_per_px or 0
    if reading.eye:
        header["eye"] = reading.eye.value.encode()
    if reading.when and reading.when.date:
        header["filetime"] = (reading.when.date - layout.FILETIME_ZERO).days * layout.FILETIME_PER_DAY
    if born := reading.identity.birth_date:
        header["birth_days"] = (born - layout.DAY_ZERO).days
    if scan.simulated:
        header["mark"] = layout.SIMULATED_MARK
    return header.tobytes()


def _bscan_header(scan: Scan, index: int, rows: int, size_bytes: int) -> bytes:
    header = np.zeros((), layout.BSCAN_HEADER)
    header["version"], header["size_bytes"] = b"HSF-BS-103", size_bytes
    header["layer_count"], header["layer_offset"] = rows, layout.BSCAN_HEADER.itemsize
    if scan.paths_mm is not None:
        header["ends_mm"] = _ends_mm(scan.paths_mm[index], scan.pattern)
    layers_px = np.full((rows, scan.bscans.shape[2]), _MISSING, layout.SAMPLE)
    for layer, depths_px in scan.layers_px.items():
        layers_px[layout.LAYER_ROWS[layer]] = np.nan_to_num(depths_px[index], nan=_MISSING)
    return header.tobytes() + layers_px.tobytes()


def _ends_mm(path_mm: Floats, pattern: ScanPattern) -> tuple[Floats, Floats]:
    if pattern is ScanPattern.RING:
        return path_mm[0], path_mm.mean(axis=0)
    half_step_mm = (path_mm[1] - path_mm[0]) / 2
    return path_mm[0] - half_step_mm, path_mm[-1] + half_step_mm
