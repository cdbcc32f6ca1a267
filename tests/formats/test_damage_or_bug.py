"""A damaged file is refused, and a bug in vfdesk is not passed off as one."""

import copy
import struct

import pytest
from pydicom import DataElement, config, dcmread, uid

from tests import scans
from tests.bad_input import valid_files as valid
from vfdesk.errors import RefusalError
from vfdesk.formats.detect import read_file

PLAIN_DICOM = valid.dicom_photograph(uid.ExplicitVRLittleEndian)
READERS = {
    "picture": (valid.photograph("png"), "photo.reduced_rgb"),
    "dicom-photograph": (PLAIN_DICOM, "dicom_photo.reduced_rgb"),
    "dicom-perimetry": (valid.perimetry, "dicom_perimetry.with_extras"),
    "dicom-tomography": (valid.tomography, "oct.dicom_tomography.pattern_of"),
    "e2e": (lambda folder: scans.e2e_file(folder / "a.e2e"), "oct.e2e.pattern_of"),
    "workbook": (valid.workbook, "sheets.check_cell_count"),
}


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("bug", [TypeError, AttributeError, NameError, AssertionError])
def test_a_bug_in_a_reader_is_not_a_damaged_file(tmp_path, monkeypatch, name, bug):
    def faulty(*_):
        raise bug("a slip")

    make, step = READERS[name]
    path = make(tmp_path)
    monkeypatch.setattr(f"vfdesk.formats.{step}", faulty)
    with pytest.raises(bug, match="a slip"):
        read_file(path)


def test_the_same_error_from_a_parser_is_a_damaged_file(tmp_path):
    dataset = dcmread(path := PLAIN_DICOM(tmp_path))
    del dataset.Rows
    dataset.save_as(path)
    with pytest.raises(RefusalError, match="damaged") as refusal:
        read_file(path)
    assert isinstance(refusal.value.__cause__, AttributeError)


def test_no_room_is_made_for_an_element_longer_than_its_file(tmp_path):
    data = (path := PLAIN_DICOM(tmp_path)).read_bytes()
    length_at = data.index(b"\xe0\x7f\x10\x00") + 8
    path.write_bytes(data[:length_at] + struct.pack("<I", 0xF000_0000) + data[length_at + 4 :])
    with pytest.raises(RefusalError, match="damaged"):
        read_file(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("make", [PLAIN_DICOM, valid.perimetry, valid.tomography])
def test_a_dicom_element_of_the_wrong_type_is_read_or_refused(tmp_path, make):
    dataset, holders, refused = dcmread(path := make(tmp_path)), {}, 0
    dataset.walk(lambda holder, each: holders.setdefault(each.tag, holder))
    for tag, holder in holders.items():
        if tag == 0x7FE00010:  # pydicom writes pixels only as bytes
            continue
        original = copy.deepcopy(holder[tag])
        for vr, value in (("LO", "x"), ("US", 3), ("FD", [1.5, 2.5])):
            holder[tag] = DataElement(tag, vr, value, validation_mode=config.IGNORE)
            try:
                dataset.save_as(path)
            except (TypeError, AttributeError, ValueError):
                continue
            try:
                read_file(path)
            except RefusalError:
                refused += 1
        holder[tag] = original
    assert refused > 10
