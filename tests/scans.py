"""Small OCT scans, and files of them in each format, built from the formats' descriptions."""

import datetime as dt
import io
import struct

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from tests.charts import on
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Infrared, Layer, Scan, ScanPattern, line_path_mm, ring_path_mm
from vfdesk.formats.scan import write_vol

RING_SAMPLE = "formats/heidelberg-vol/ring_716_2.vol"
LINE_SAMPLE = "formats/heidelberg-vol/line_716_0.vol"
HEYEX_SAMPLE = "formats/heyex-xml"
RNFL_HEADER = "id,eye,date,rnfl_mean,rnfl_superior,rnfl_nasal,rnfl_inferior,rnfl_temporal,oct_device"


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def ring(eye=Eye.RIGHT, seed=0, **details):
    """Temporal 60, superior 120, nasal 80 and inferior 140 µm."""
    centre_mm, ilm_px = np.array([4.0, 4.0]), np.full((1, 72), 10.0)
    thickness_px = np.roll(np.repeat([15.0, 30, 20, 35], 18), -9)
    return Scan(
        ScanPattern.RING,
        noise(1, 64, 72, seed=seed),
        Infrared(noise(80, 80), (0.1, 0.1)),
        0.15,
        0.004,
        ring_path_mm(centre_mm - (1.7 * eye.x_sign, 0), centre_mm, 72)[None],
        **{"layers_px": {Layer.ILM: ilm_px, Layer.RNFL: ilm_px + thickness_px}} | details,
    )


def volume():
    """Five lines, from the bottom of the infrared image up, with 80 µm of GCIPL."""
    paths_mm = np.array([line_path_mm(np.array([1.0, y]), np.array([7.0, y]), 40) for y in range(6, 1, -1)])
    layers_px = {layer: np.full((5, 40), depth) for layer, depth in ((Layer.RNFL, 12.0), (Layer.IPL, 32.0))}
    infrared = Infrared(noise(80, 80), (0.1, 0.1))
    return Scan(ScanPattern.VOLUME, noise(5, 64, 40), infrared, 0.15, 0.004, paths_mm, layers_px)


def vol_file(path, scan, eye=Eye.RIGHT, patient_id="A17", date="2024-01-15"):
    write_vol(path, Reading(scan, Identity(patient_id), eye, on(date)))
    return path


def picture_file(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


def _item(**tags):
    item = Dataset()
    item.update(tags)
    return item


def dicom_file(path, pixels, sop_class, syntax=None, **tags):
    dataset = _item(SOPClassUID=sop_class, PatientID="A17", StudyDate="20240115", ImageLaterality="R")
    dataset.file_meta = FileMetaDataset()
    dataset.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    if syntax:
        dataset.compress(syntax)
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)
    return path


def tomography_file(path, bscans, rows_and_columns, **tags):
    """Each B-scan's reference coordinates, on the localiser 1.2.3."""
    locations = [
        _item(
            ReferencedSOPInstanceUID="1.2.3",
            ReferenceCoordinates=np.ravel(points).astype(float).tolist(),
            OphthalmicImageOrientation="LINEAR" if len(points) == 2 else "NONLINEAR",
        )
        for points in rows_and_columns
    ]
    return dicom_file(
        path,
        bscans if len(bscans) > 1 else bscans[0],
        uid.OphthalmicTomographyImageStorage,
        SharedFunctionalGroupsSequence=[_item(PixelMeasuresSequence=[_item(PixelSpacing=[0.004, 0.15])])],
        PerFrameFunctionalGroupsSequence=[_item(OphthalmicFrameLocationSequence=[at]) for at in locations],
        **tags,
    )


def localiser_file(path, **tags):
    photograph = uid.OphthalmicPhotography8BitImageStorage
    return dicom_file(
        path, noise(80, 80), photograph, SOPInstanceUID="1.2.3", PixelSpacing=[0.1, 0.1], **tags
    )


def e2e_file(path, side=b"L", stated_count=3, visit_days=None):
    """A patient with two series: the ring of `ring()`, and a volume of three lines."""
    filetime = (dt.date(2024, 1, 15) - dt.date(1601, 1, 1)).days * 864_000_000_000 + 10**11
    folders = [((-1, -1, -1), 9, struct.pack("<31s66sIc25s", b"Ada", b"M\xfcller", 0, b"F", b"A17"))]
    if visit_days is not None:
        folders.append(((1, -1, -1), 58, bytes(6) + struct.pack("<d", visit_days).ljust(85, b"\0")))

    def image(ids, kind, pixels):
        header = struct.pack("<5I", pixels.nbytes, kind, pixels.size, *pixels.shape)
        folders.append((ids, 1 << 30, header + pixels.tobytes()))

    def bscan(series, number, count, pattern, start_deg, end_deg):
        ids = (1, series, 2 * number)
        geometry = struct.pack(
            "<3I4f8xf24x3I", 0, 64, 72, *start_deg, *end_deg, 0.004, count, number, pattern
        )
        folders.append((ids, 10004, (geometry + struct.pack("<2f4xQ", *end_deg, filetime)).ljust(200, b"\0")))
        image(ids, 0x02200201, np.full((64, 72), 59 << 10, "<u2"))  # 2^(59 − 63), whose fourth root is a half
        for row, layer in ((0, Layer.ILM), (2, Layer.RNFL)):
            depths = ring().layers_px[layer].astype("<f4").tobytes()
            folders.append((ids, 10019, struct.pack("<5I", 0, row, 0, 72, 0) + depths))

    for series in (1, 2):
        folders += [((1, series, -1), 11, bytes(14) + side)] if side else []
        image((1, series, -1), 0x02010201, noise(80, 80))
    bscan(1, 0, 1, 2, (6, 0), (0, 0))
    for number in range(3):
        bscan(2, number, stated_count, 3, (-10, 5 - 5 * number), (10, 5 - 5 * number))

    def heading(name, entries):
        return struct.pack("<12sI20x4I", name, 100, entries, 0, 0, 0)

    start, index, body = 36 + 2 * 52 + 44 * len(folders), b"", b""
    for ids, kind, data in folders:
        place = struct.pack("<4I4i2H2I", 0, start + len(body), len(data), 0, 1, *ids, 0, 0, kind, 0)
        index, body = index + place, body + struct.pack("<12sI", b"MDbData", 0) + place + data
    top = struct.pack("<12sI20x", b"CMDb", 100) + heading(b"MDbMDir", 0) + heading(b"MDbDir", len(folders))
    path.write_bytes(top + index + body)
    return path


def fda_file(path, bscans):
    def compressed(pixels):
        stream = io.BytesIO()
        Image.fromarray(pixels).save(stream, "JPEG2000", no_jp2=True)
        return struct.pack("<I", stream.tell()) + stream.getvalue()

    chunks = {
        b"@PATIENT_INFO_02": struct.pack("<32s32s32s9x3H", b"A17", b"Ada", b"M\xfcller", 1960, 3, 14),
        b"@CAPTURE_INFO_02": struct.pack("<106x6H", 2024, 1, 15, 9, 30, 0),
        b"@PARAM_SCAN_04": struct.pack("<12x3d18x", 6.0, 6.0, 2.6),
        b"@IMG_JPEG": struct.pack("<9x3I4x", *bscans.shape[::-1]) + b"".join(map(compressed, bscans)),
        b"@IMG_TRC_02": struct.pack("<4Ix", 80, 60, 8, 1) + compressed(noise(60, 80)),
    }
    parts = (bytes([len(name)]) + name + struct.pack("<I", len(data)) + data for name, data in chunks.items())
    path.write_bytes(b"FOCTFDA" + struct.pack("<2I", 2, 1000) + b"".join(parts) + b"\0")
    return path
