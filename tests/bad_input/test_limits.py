"""Each stated limit refuses at its true value, quickly, and without the memory that the file asks for."""

import io
import itertools
import json
import struct
import zipfile
import zlib

import pytest
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate, get_frame

from tests import scans
from tests.bad_input import own_files as own
from tests.bad_input import valid_files as valid
from tests.bad_input.capped import Child, outcome
from tests.bad_input.mutations import unzipped, zipped
from tests.formats.samples import POINTS, field_csv, humphrey_xml, saved
from vfdesk.errors import RefusalError
from vfdesk.formats.detect import read_file
from vfdesk.grading.clinic.packages import open_package
from vfdesk.library import archive
from vfdesk.modelling.bundle import Bundle
from vfdesk.safekeeping.clinic.restoring import archive_holds
from vfdesk.subjects.forecast.inference.series_table import read_field_series

QUICK_S = 6
SHEET = "xl/worksheets/sheet1.xml"
ENTITIES = "".join(f'<!ENTITY b{n + 1} "' + f"&b{n};" * 10 + '">' for n in range(9))
LAUGHS = f'<!DOCTYPE a [<!ENTITY b0 "ha">{ENTITIES}]><worksheet>&b9;</worksheet>'


def grown(make, size_mb):
    def grow(folder):
        with (path := make(folder)).open("r+b") as file:
            file.truncate(size_mb * 10**6 + 1)  # sparse, so it takes no room
        return path

    return grow


def edited(make, change):
    def edit(folder):
        (path := make(folder)).write_bytes(change(path.read_bytes()))
        return path

    return edit


def vol(folder):
    return scans.vol_file(folder / "a.vol", scans.ring())


def vol_stating(ascans, count, depth_px):
    return edited(vol, lambda data: data[:12] + struct.pack("<3i", ascans, count, depth_px) + data[24:])


def dicom_with(make, change):
    def rewrite(data):
        change(dataset := dcmread(io.BytesIO(data)))
        dataset.save_as(out := io.BytesIO())
        return out.getvalue()

    return edited(make, rewrite)


def frame_stating(syntax, marker, offset, size):
    def change(dataset):
        frame = bytearray(get_frame(dataset.PixelData, 0, number_of_frames=1))
        at = frame.index(marker) + offset
        frame[at : at + len(size)] = size
        dataset.PixelData = encapsulate([bytes(frame)])

    return dicom_with(valid.dicom_photograph(syntax), change)


def deflated_zeros(data):
    packer = zlib.compressobj(1, wbits=-15)
    megabyte = packer.compress(bytes(10**6)) + packer.flush(zlib.Z_FULL_FLUSH)
    return data[: 144 + int.from_bytes(data[140:144], "little")] + megabyte * 1500


def workbook_with(sheet, compression=zipfile.ZIP_DEFLATED):
    return edited(valid.workbook, lambda data: zipped(unzipped(data) | {SHEET: sheet}, compression))


def sheet_of(*cells):
    rows = "".join(f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>' for column, row in cells)
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'


def stating_size(name, size_mb):
    """In the ZIP's directory."""

    def change(data):
        at = data.rindex(name.encode()) - 22
        return data[:at] + struct.pack("<I", size_mb * 10**6 + 1) + data[at + 4 :]

    return change


def small_backup(folder):
    stated = {"holds": "library", "revision": "1", "made_at": "2024-01-15T10:00"}
    manifest = json.dumps(stated | {"checksums": {"README.txt": ""}})
    return saved(folder, zipped({"README.txt": "x" * 200 + "\n", "vfdesk.json": manifest}))


def many_scans(data):
    image = b"<Image><ImageType><Type>OCT</Type></ImageType></Image>"
    return data.replace(b"Volume</Type>", b"Section</Type>" + image * 2049)


def large_view(data):
    card = json.loads(data)
    card["architecture"]["views"] = [{"name": "whole", "side_px": 2049, "span_boxes": None}]
    return json.dumps(card).encode()


def open_model(card):
    Bundle.open(card.parent)


PLAIN_DICOM, BMP = valid.dicom_photograph(uid.ExplicitVRLittleEndian), valid.photograph("bmp")
WIDE_HEADER = "id,pattern,p1," + ",".join(f"c{n}" for n in range(1990))
BEYOND = {
    "picture-bytes": (grown(BMP, 500), "500 MB"),
    "picture-pixels": (edited(BMP, lambda d: d[:18] + struct.pack("<2i", 7072, 7072) + d[26:]), "50 million"),
    "dicom-bytes": (grown(PLAIN_DICOM, 400), "400 MB"),
    "dicom-pixels": (
        dicom_with(PLAIN_DICOM, lambda d: d.update({"Rows": 7072, "Columns": 7072})),
        "50 million",
    ),
    "dicom-inflated": (
        edited(valid.dicom_photograph(uid.DeflatedExplicitVRLittleEndian), deflated_zeros),
        "unpacks to more than 400 MB",
    ),
    "dicom-element": (edited(PLAIN_DICOM, lambda d: d[:152] + b"\xf0" * 4 + d[156:]), "damaged"),
    "dicom-jpeg-frame": (frame_stating(uid.JPEGBaseline8Bit, b"\xff\xc0", 5, b"\x32\0" * 2), "damaged"),
    "dicom-jpeg-2000-frame": (
        frame_stating(
            uid.JPEG2000Lossless,
            b"\xff\x4f\xff\x51",
            8,
            struct.pack(">6I", *[20_000] * 2, 0, 0, *[20_000] * 2),
        ),
        "damaged",
    ),
    "dicom-frames": (
        dicom_with(valid.tomography, lambda d: d.update({"NumberOfFrames": 2049})),
        "2049 B-scans",
    ),
    "scan-bytes": (grown(vol, 2000), "2000 MB"),
    "scan-frames": (vol_stating(72, 2049, 64), "2049 B-scans"),
    "scan-side": (vol_stating(8193, 1, 64), "8193 × 64"),
    "scan-pixels": (vol_stating(1000, 401, 1000), "400 million"),
    "scans": (edited(valid.heyex, many_scans), "2,048 scans"),
    "table-bytes": (grown(valid.text(valid.FIELDS), 100), "100 MB"),
    "table-rows": (valid.text("id,pattern,p1" + "\n1" * 200_000), "200,000 rows"),
    "table-columns": (valid.text("id,pattern,p1\n1" + ",1" * 2000), "2,000 columns"),
    "table-short-rows": (valid.text(WIDE_HEADER + "\n1" * 190_000), "50,000,000 cells"),
    "table-far-point": (valid.text("pattern,p1,p999" + "\nG,1" * 190_000), "50,000,000 cells"),
    "table-cell": (valid.text(field_csv({"id": "x" * 131_073})), "overlong cell"),
    "workbook-bytes": (grown(valid.workbook, 100), "100 MB"),
    "workbook-unpacked": (edited(valid.workbook, stating_size(SHEET, 400)), "400 MB"),
    "workbook-bzip2": (workbook_with(sheet_of(("A", 1)), zipfile.ZIP_BZIP2), "another kind"),
    "workbook-rows": (workbook_with(sheet_of(("A", 200_001))), "200,000 rows"),
    "workbook-far-row": (workbook_with(sheet_of(("A", 2 * 10**9))), "50,000,000 cells"),
    "workbook-columns": (workbook_with(sheet_of(("XFD", 1))), "2,000 columns"),
    "workbook-entities": (workbook_with(LAUGHS), "damaged workbook"),
    "xml-bytes": (grown(valid.text(valid.SUMMARY), 50), "50 MB"),
    "xml-entities": (valid.text(LAUGHS), "declares entities"),
    "xml-outside-entity": (valid.text('<!DOCTYPE a [<!ENTITY b SYSTEM "file.csv">]><a>&b;</a>'), "entities"),
    "xml-tags": (valid.text(f"<a>{'<b/>' * 2_000_000}</a>"), "2,000,000 tags"),
    "xml-depth": (valid.text("<a>" * 51 + "</a>" * 51), "50 elements deep"),
    "xml-patient-in-patient": (
        valid.text(
            humphrey_xml().replace("<STUDY>", "<PATIENT><STUDY>").replace("</STUDY>", "</STUDY></PATIENT>")
        ),
        "inside another",
    ),
    "card-bytes": (grown(valid.bundle("finder"), 100), "100 MB", open_model),
    "card-view": (edited(valid.bundle("finder"), large_view), "damaged", open_model),
    "package-items": (
        edited(own.package, lambda d: d.replace(b'"1":', b'"20001":')),
        "damaged",
        open_package,
    ),
    "package-bytes": (grown(valid.text("{}"), 16), "16 MB", open_package),
    "backup-unpacked": (
        edited(small_backup, stating_size("README.txt", 51)),
        "200 times its size",
        archive_holds,
    ),
    "backup-manifest": (
        edited(small_backup, stating_size("vfdesk.json", 400)),
        "2,000,000 files",
        archive_holds,
    ),
}


@pytest.mark.parametrize("name", BEYOND)
def test_a_file_beyond_a_limit_is_refused_quickly(child, tmp_path, name):
    make, cause, read = (*BEYOND[name], read_file)[:3]
    kind, message = child.call(outcome, read, make(tmp_path), QUICK_S)
    assert kind == "refused" and cause in message, message


@pytest.mark.parametrize(
    ("limit", "lowered", "make", "read", "cause"),
    [
        ("formats.scan.MAX_FILE_MEGAVOXELS", 0, vol, read_file, "million pixels"),
        ("library.archive.MAX_MEMBERS", 0, small_backup, archive_holds, "more than 0 files"),
    ],
)
def test_limits_too_costly_to_reach_refuse_when_lowered(
    tmp_path, monkeypatch, limit, lowered, make, read, cause
):
    path = make(tmp_path)
    monkeypatch.setattr(f"vfdesk.{limit}", lowered)
    with pytest.raises(RefusalError, match=cause):
        read(path)


def test_an_overlong_record_of_a_backup_is_refused(tmp_path, monkeypatch):
    with archive.reading_archive(small_backup(tmp_path)) as opened:
        assert len(list(opened.lines("README.txt"))) == 1
        monkeypatch.setattr(archive, "_MB", 1)
        with pytest.raises(RefusalError, match="over 200 MB"):
            list(opened.lines("README.txt"))


def test_many_tests_of_one_day_are_not_compared_pair_by_pair(child, tmp_path):
    rows = [{POINTS[0]: f"{number / 200:.3f}"} for number in range(5000)]
    assert child.call(outcome, read_field_series, saved(tmp_path, field_csv(*rows)), QUICK_S) == ("read", "")


def exhaust_memory(_):
    try:
        bytes(2 * 10**9)
    except MemoryError:
        raise RefusalError("It is damaged", "Copy it again") from None


def test_the_caps_catch_what_they_are_for(child):
    assert child.call(outcome, exhaust_memory, None)[1].startswith("MemoryError")
    assert child.call(outcome, int, "x")[0] == "failed"
    with pytest.raises(ChildProcessError):
        Child().call(outcome, sum, itertools.repeat(0), 0)
