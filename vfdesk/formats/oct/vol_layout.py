"""The layout of a Heidelberg `.vol` file: a header, the infrared image, then each B-scan after its header."""

import datetime as dt

import numpy as np

from vfdesk.exams.identity import VisitTime
from vfdesk.exams.scan import Layer


def _record(size: int, **fields: tuple[int, str]) -> np.dtype[np.void]:
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size})


HEADER = _record(
    2048,
    version=(0, "S12"),
    ascans=(12, "<i4"),
    count=(16, "<i4"),
    depth_px=(20, "<i4"),
    lateral_mm=(24, "<f8"),
    between_mm=(32, "<f8"),
    axial_mm=(40, "<f8"),
    infrared_px=(48, "2<i4"),
    infrared_mm=(56, "2<f8"),
    eye=(84, "S4"),
    filetime=(88, "<u8"),
    pattern=(96, "<i4"),
    bscan_header_bytes=(100, "<i4"),
    patient_id=(140, "S21"),
    birth_days=(164, "<f8"),
    visit_days=(200, "<f8"),
    mark=(1984, "S64"),  # the end of the spare bytes, which Heidelberg fills with zeros
)
BSCAN_HEADER = _record(
    256,
    version=(0, "S12"),
    size_bytes=(12, "<i4"),
    ends_mm=(16, "(2,2)<f8"),  # a ring's second end is its centre
    layer_count=(48, "<i4"),
    layer_offset=(52, "<i4"),
)
LAYER_ROWS = {
    Layer.ILM: 0,
    Layer.BM: 1,
    Layer.RNFL: 2,
    Layer.GCL: 3,
    Layer.IPL: 4,
    Layer.INL: 5,
    Layer.OPL: 6,
    Layer.ELM: 8,
    Layer.PR1: 14,
    Layer.PR2: 15,
    Layer.RPE: 16,
}
LINE, RING, VOLUME, RADIALS_AND_RINGS = 1, 2, 3, 6
SAMPLE = np.dtype("<f4")
DAY_ZERO = dt.date(1899, 12, 30)
FILETIME_ZERO = dt.date(1601, 1, 1)
FILETIME_PER_DAY = 864_000_000_000
SIMULATED_MARK = b"SIMULATED BY VFDESK: NOT A REAL EYE"
SIMULATOR = "vfdesk simulator"
_YEARS = range(1900, 2200)


def date_of(days: float) -> dt.date | None:
    """The date so many days after `DAY_ZERO`, unless no clinic could have written it."""
    try:
        date = DAY_ZERO + dt.timedelta(days=int(days))
    except (OverflowError, ValueError):
        return None
    return date if date.year in _YEARS else None


def visit_of(scan_days: float, visit_days: float) -> VisitTime | None:
    """The scan's own time is UTC and the visit's date is local, so the latter wins when they are close."""
    scanned, visited = date_of(scan_days), date_of(visit_days)
    date = scanned if scanned and (visited is None or abs((scanned - visited).days) > 1) else visited
    return VisitTime(date) if date else None
