import re
import shutil

import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate

from tests import scans
from tests.charts import ADA, on
from tests.scans import HEYEX_SAMPLE, RNFL_HEADER, noise
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Layer, ScanPattern, ring_rnfl
from vfdesk.formats.detect import read_file
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.scan import read_image_pair, read_scan
from vfdesk.paper.dicom_items import dicom_item

LINES = [[(row, 10), (row, 70)] for row in (60, 40, 20)]


@pytest.fixture
def heyex(public_data, tmp_path):
    """Gives the XML file of a copy of the sample export, after some replacements in it."""
    (tmp_path / "export").mkdir()
    for file in (public_data / HEYEX_SAMPLE).iterdir():
        shutil.copyfile(file, tmp_path / "export" / file.name)

    def changed(*pairs):
        path = tmp_path / "export" / "test_dummy.xml"
        for old, new in pairs:
            assert old in path.read_text()
            path.write_text(path.read_text().replace(old, new))
        return path

    return changed


def test_the_heyex_sample_gives_what_its_xml_states(heyex):
    [reading] = read_file(heyex())
    scan = reading.content
    assert (reading.identity.patient_id, reading.identity.name) == ("Study-01", "Doe, John")
    assert (reading.eye, reading.when) == (Eye.RIGHT, on("2000-01-01"))
    assert (scan.pattern, scan.bscans.shape) == (ScanPattern.VOLUME, (10, 40, 50))
    assert (scan.axial_mm_per_px, scan.infrared.mm_per_px) == (0.003872, (0.0118, 0.0118))
    assert scan.paths_mm[0].mean(axis=0) == pytest.approx([(1.513 + 7.564) / 2, 6.807])
    assert set(scan.layers_px) == set(Layer)
    np.testing.assert_allclose(scan.thickness_um(Layer.RNFL, Layer.IPL)[0, 1:3], [np.nan, 2.8 * 3.872])


def test_a_heyex_ring_among_lines_is_a_scan_of_its_own(heyex):
    path = heyex()
    before, _, rest = path.read_text().rpartition("<End>")
    path.write_text(f"{before}<Center>{rest.replace('</End>', '</Center>')}")
    lines, ring = (each.content for each in read_file(path))
    assert (len(lines.bscans), ring.pattern) == (9, ScanPattern.RING) and Layer.RNFL in ring.layers_px


def test_a_dicom_frame_s_own_spacing_counts_and_an_absurd_one_is_refused(tmp_path):
    def read(depth_mm):
        dataset = dcmread(scans.tomography_file(tmp_path / "a.dcm", noise(3, 64, 40), LINES))
        for frame in dataset.PerFrameFunctionalGroupsSequence:
            frame.PixelMeasuresSequence = [dicom_item(PixelSpacing=[depth_mm, 0.1])]
        dataset.save_as(tmp_path / "a.dcm")
        return read_scan(tmp_path / "a.dcm")[0].content

    assert (read(0.002).axial_mm_per_px, read(0.002).lateral_mm_per_px) == (0.002, 0.1)
    with pytest.raises(RefusalError, match=r"0\.2 mm"):
        read(0.2)


def test_heyex_circles_are_scans_of_their_own_and_a_bad_one_stops_no_other(heyex):
    path = heyex(("<Type>Volume", "<Type>Circle"), ("<End>", "<Center>"), ("</End>", "</Center>"))
    (path.parent / "B2.tif").unlink()
    first, second, *others = read_file(path)
    assert first.content.pattern is ScanPattern.RING and len(others) == 8
    assert first.content.paths_mm[0].mean(axis=0) == pytest.approx([7.564, 6.807])
    assert "'B2.tif' is not in the XML file's folder" in second.message


@pytest.mark.parametrize("address", ["../B1.tif", "..\\B1.tif", "{outside}/B1.tif", "link.tif", ".."])
def test_a_heyex_image_name_never_leads_out_of_the_folder(heyex, tmp_path, address):
    path = heyex((r"file:///\\domain\folder\folder\B1.tif", address.format(outside=tmp_path)))
    (path.parent / "B1.tif").rename(tmp_path / "B1.tif")
    (path.parent / "link.tif").symlink_to(tmp_path / "B1.tif")
    with pytest.raises(RefusalError, match="not in the XML file's folder"):
        read_scan(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<Height>40", "<Height>4000000000", "header is damaged"),
        ("<Height>40", "<Height>41", "not of the size"),
        ("9.6 9.6 3e+038", "9.6 3e+038", "layer ILM lacks"),
        ("<Type>OCT", "<Type>FA", "no OCT B-scan"),
    ],
)
def test_a_faulty_heyex_export_is_refused(heyex, old, new, cause):
    with pytest.raises(RefusalError, match=cause):
        read_scan(heyex((old, new)))


def test_a_heyex_export_that_names_both_eyes_has_none(heyex):
    path = heyex()
    path.write_text(re.sub("<Laterality>R", "<Laterality>L", path.read_text(), count=1))
    assert read_scan(path)[0].eye is None


@pytest.mark.parametrize("syntax", [None, uid.RLELossless, uid.JPEG2000Lossless])
def test_dicom_tomography_is_placed_on_its_localiser(tmp_path, syntax):
    scans.localiser_file(tmp_path / "op")
    [reading] = read_file(scans.tomography_file(tmp_path / "opt", noise(3, 64, 40), LINES, syntax=syntax))
    scan = reading.content
    assert (reading.eye, reading.when, scan.pattern) == (Eye.RIGHT, on("2024-01-15"), ScanPattern.VOLUME)
    assert (scan.lateral_mm_per_px, scan.axial_mm_per_px) == (0.15, 0.004)
    np.testing.assert_array_equal(scan.bscans, noise(3, 64, 40))
    np.testing.assert_array_equal(scan.infrared.pixels, noise(80, 80))
    np.testing.assert_allclose(scan.paths_mm[:, 0], [(1.075, 6), (1.075, 4), (1.075, 2)])


def test_dicom_geometry_needs_no_localiser_and_takes_none_of_another_patient(tmp_path):
    path = scans.tomography_file(tmp_path / "opt", noise(3, 64, 40), LINES)
    scan = read_scan(path)[0].content
    assert scan.infrared is None and scan.paths_mm[:, 0, 1] == pytest.approx([6, 4, 2])
    with pytest.raises(RefusalError, match="another patient"):
        read_scan(path, {"1.2.3": scans.localiser_file(tmp_path / "op", PatientID="B2")})


@pytest.mark.parametrize("eye", Eye)
def test_a_dicom_ring_is_turned_to_run_from_temporal_through_superior(tmp_path, eye):
    scan, order = scans.ring(eye), np.roll(np.arange(72)[::-1], 20)
    points = scan.paths_mm[:, order, ::-1] * 10
    path = scans.tomography_file(
        tmp_path / "opt", scan.bscans[..., order], points, ImageLaterality=eye.name[0]
    )
    read = read_scan(path)[0].content
    assert read.pattern is ScanPattern.RING
    np.testing.assert_array_equal(read.bscans, scan.bscans)


def test_only_scrambled_cirrus_and_truncated_dicom_are_refused(tmp_path):
    path = scans.tomography_file(
        tmp_path / "a", noise(3, 64, 40), LINES, ManufacturerModelName="CIRRUS HD-OCT"
    )
    assert len(read_file(path)[0].content.bscans) == 3
    dataset = dcmread(path)
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000
    dataset.PixelData = encapsulate([noise(100).tobytes()] * 3)
    dataset["PixelData"].is_undefined_length = True
    dataset.save_as(path)
    with pytest.raises(RefusalError, match="Zeiss Cirrus file has scrambled pixels"):
        read_file(path)
    path.write_bytes(scans.tomography_file(path, noise(3, 64, 40), LINES).read_bytes()[:-900])
    with pytest.raises(RefusalError, match="truncated"):
        read_file(path)


def test_an_e2e_file_gives_its_ring_and_its_volume(tmp_path):
    ring, volume = read_file(scans.e2e_file(tmp_path / "a.E2E"))
    assert (ring.identity.name, ring.eye, ring.when) == (ADA.name, Eye.LEFT, on("2024-01-15"))
    assert list(ring_rnfl(ring.content).quadrants_um.values()) == pytest.approx([60, 120, 80, 140])
    assert (volume.place, volume.content.bscans.shape) == ("scan 2", (3, 64, 72))
    assert (volume.content.bscans == 128).all() and volume.content.nominal_width
    assert volume.content.lateral_mm_per_px * 72 == pytest.approx(20 * 0.29, rel=0.01)


@pytest.mark.parametrize(
    ("visit_days", "date"),
    [(45305.8, "2024-01-14"), (45307, "2024-01-16"), (45290, "2024-01-15"), (float("nan"), "2024-01-15")],
)
def test_an_e2e_scan_is_dated_by_its_visit_where_utc_is_a_day_off(tmp_path, visit_days, date):
    readings = read_file(scans.e2e_file(tmp_path / "a.e2e", visit_days=visit_days))
    assert [each.when for each in readings] == [on(date)] * 2


def test_an_e2e_eye_is_not_guessed_and_missing_parts_are_refused(tmp_path):
    ring, volume = read_file(scans.e2e_file(tmp_path / "a.e2e", side=b"", stated_count=4))
    assert ring.eye is None and "truncated" in volume.message
    data = scans.e2e_file(tmp_path / "a.e2e").read_bytes()
    last_entry = 140 + 44 * (data[124] - 1)
    looped = data[: last_entry + 4] + bytes([28]) + bytes(7) + data[last_entry + 12 :]
    for damaged in (data[:20], data[:300], data[: len(data) // 2], data[:-1], looped):
        (tmp_path / "a.e2e").write_bytes(damaged)
        with pytest.raises(RefusalError, match="E2E file is truncated"):
            read_file(tmp_path / "a.e2e")


def test_an_fda_file_gives_its_images_and_its_eye(tmp_path):
    path = scans.fda_file(tmp_path / "a.fda", noise(3, 64, 40))
    [reading] = read_file(path)
    assert (reading.identity, reading.eye, reading.when) == (ADA, Eye.RIGHT, on("2024-01-15"))
    assert (reading.content.lateral_mm_per_px, reading.content.axial_mm_per_px) == pytest.approx(
        (0.15, 0.0026)
    )
    np.testing.assert_array_equal(reading.content.bscans, noise(3, 64, 40))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(RefusalError, match="FDA file is truncated"):
        read_file(path)


@pytest.mark.parametrize(
    ("name", "start", "vendor"),
    [
        ("cube_z.img", b"\7", "Zeiss Cirrus or Nidek"),
        ("scan.OCT", b"\7", "Optovue or Bioptigen"),
        ("export", b"FOCTFDS", "Topcon FDS"),
    ],
)
def test_unsupported_formats_are_refused_by_name(tmp_path, name, start, vendor):
    (tmp_path / name).write_bytes(start + bytes(5000))
    with pytest.raises(RefusalError, match=vendor):
        read_file(tmp_path / name)


def test_scans_and_photographs_are_not_taken_for_each_other(tmp_path):
    infrared = scans.picture_file(tmp_path / "ir.png", noise(80, 80))
    with pytest.raises(RefusalError, match="not an OCT scan"):
        read_scan(infrared)
    with pytest.raises(RefusalError, match="an OCT scan, not a photograph"):
        read_photograph(scans.vol_file(tmp_path / "a.vol", scans.ring()))
    with pytest.raises(RefusalError, match="the same"):
        read_image_pair(infrared, infrared)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("100,120,80,140,60,Cirrus", (100, 60, "Cirrus")),
        (',120 µm,80,140,"60,4",unknown', (100.1, 60.4, "")),
        ("100,120,80,,60,", "Row 2: it lacks rnfl_inferior"),
        ("0.1,0.12,0.08,0.14,0.06,", "0.1 µm is not possible"),
        ("100,120,80,140,thin,", "column rnfl_temporal: 'thin' is not a number"),
    ],
)
def test_rnfl_rows(tmp_path, cells, expected):
    (tmp_path / "a.csv").write_text(f"{RNFL_HEADER}\nA17,OS,2024-01-15,{cells}\n", encoding="utf-8")
    [found] = read_file(tmp_path / "a.csv")
    if isinstance(expected, str):
        assert expected in found.message
    else:
        assert (found.content.mean_um, found.content.temporal_um, found.content.device) == expected
