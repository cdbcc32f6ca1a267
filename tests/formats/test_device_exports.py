"""Exports as public bug reports and other readers describe them."""

import pytest

from tests.charts import import_files
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import ScanPattern, rnfl_if_any
from vfdesk.formats.oct.ring_files import RingFiles
from vfdesk.formats.photo import read_photograph
from vfdesk.formats.scan import read_each_scan, read_scan, scan_at
from vfdesk.subjects.oct.clinic.charts import ring_scans

RING, VOLUME = ScanPattern.RING, ScanPattern.VOLUME


@pytest.fixture
def devices(public_data):
    return public_data / "failing" / "devices"


def test_an_e2e_volume_of_lines_is_one_scan_and_its_old_places_still_open(devices):
    [reading] = read_scan(path := devices / "e2e_volume_31_lines.e2e")
    assert (reading.content.pattern, len(scan_at(path, None, reading.place).bscans)) == (VOLUME, 31)
    for place, index in (("", 0), ("scan 17", 16)):
        line = scan_at(path, None, place)
        assert (
            line.pattern is ScanPattern.LINE and (line.paths_mm[0] == reading.content.paths_mm[index]).all()
        )


@pytest.mark.parametrize("name", ["vol_radials_and_rings.vol", "e2e_radials_and_rings.e2e"])
def test_a_glaucoma_scan_gives_the_rnfl_of_its_innermost_ring(devices, library, name):
    scans = [reading.content for reading in read_scan(devices / name)]
    assert [scan.pattern for scan in scans] == [VOLUME, RING, RING, RING]
    diameters_mm = [scan.lateral_mm_per_px * scan.bscans.shape[2] / 3.1416 for scan in scans[1:]]
    assert diameters_mm == pytest.approx([4.7, 4.1, 3.5], abs=0.05)
    assert [rnfl_if_any(scan) is not None for scan in scans] == [False, False, False, True]

    [verdict, *_] = import_files(library, devices / name)
    chart = library.chart(library.patients.with_id(verdict.identity.patient_id).key)
    assert (
        [stored.key for stored in chart.rnfl] == [scan.key for scan in ring_scans(chart, verdict.eye)] != []
    )


def test_the_innermost_ring_of_a_vol_has_its_quadrants_and_predicts_unasked(devices, vfdesk):
    path = devices / "vol_radials_and_rings.vol"
    assert list(rnfl_if_any(read_scan(path)[-1].content).quadrants_um.values()) == pytest.approx(
        [60, 120, 80, 140], abs=1
    )
    assert len(scan_at(path, None, "").bscans) == 7  # as a library of 0.1.0 holds it
    assert vfdesk("predict", path)[0] == vfdesk("predict", devices / "e2e_radials_and_rings.e2e")[0] == 0


def test_dicom_rings_are_told_from_radial_lines(devices):
    assert [each.content.pattern for each in read_scan(devices / "opt_radials_and_rings.dcm")] == [
        VOLUME,
        RING,
        RING,
        RING,
    ]


def test_a_narrow_infrared_image_has_its_true_scale(devices):
    [reading] = read_scan(devices / "e2e_ir_20_degrees.e2e")
    assert reading.content.infrared.mm_per_px[0] == pytest.approx(0.0113, abs=0.0001)


def test_a_series_that_is_left_out_is_named(devices):
    ring, left_out = read_each_scan(devices / "e2e_one_series_without_geometry.e2e")
    assert ring.content.pattern is RING and "its 3 B-scans" in left_out.message


def test_an_fda_file_states_its_eye_and_its_ring(devices):
    [reading] = read_scan(devices / "fda_ring_left_eye.fda")
    assert (reading.eye, reading.content.pattern) == (Eye.LEFT, RING)


@pytest.mark.parametrize(
    "name", ["jpeg_bare_subsampled_tagged_rgb", "j2k_mct_tagged_ybr422", "jpeg_zero_padded"]
)
def test_a_dicom_photograph_has_the_colours_of_its_stream(devices, name):
    pixels = read_photograph(devices / f"op_{name}.dcm").content.pixels
    assert pixels[2, 2].tolist() == pytest.approx([200, 60, 30], abs=6)


def test_a_ring_that_an_older_library_numbered_alone_is_still_read_for_training(devices):
    reading = RingFiles(devices / "e2e_radials_and_rings.e2e", place="scan 5").read(Eye.RIGHT)
    assert reading.content.pattern is RING and rnfl_if_any(reading.content)
