import contextlib
import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.charts import on
from tests.scans import LINE_SAMPLE, RING_SAMPLE, ring, vol_file, volume
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Layer, ScanPattern, ring_rnfl, rnfl_if_any
from vfdesk.formats.detect import read_file
from vfdesk.formats.scan import read_scan

PUBLISHED_UM = {"mean": 110.9, "temporal": 85.6, "superior": 139.1, "nasal": 75.9, "inferior": 143.2}
FIRST_BSCAN = 2048 + 80 * 80


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A small file's bytes, and a path to write changed ones to."""
    path = vol_file(tmp_path_factory.mktemp("vol") / "scan.vol", ring())
    return path.read_bytes(), path


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


def test_the_real_ring_scan_gives_its_known_values(public_data):
    [reading] = read_scan(public_data / RING_SAMPLE)
    scan = reading.content
    assert (reading.eye, reading.when, reading.identity.patient_id) == (Eye.RIGHT, on("2017-01-11"), "01234")
    assert (scan.pattern, scan.bscans.shape, scan.simulated) == (ScanPattern.RING, (1, 496, 768), False)
    assert ring_rnfl(scan).values_um == pytest.approx(PUBLISHED_UM, abs=0.1)
    steps_mm = np.linalg.norm(np.diff(scan.paths_mm[0], axis=0), axis=1)
    assert steps_mm == pytest.approx(scan.lateral_mm_per_px, rel=1e-3)


def test_a_left_eyes_sectors_are_not_swapped(public_data, tmp_path):
    (tmp_path / "left.vol").write_bytes(patched((public_data / RING_SAMPLE).read_bytes(), 84, b"OS"))
    [reading] = read_scan(tmp_path / "left.vol")
    assert reading.eye is Eye.LEFT
    assert ring_rnfl(reading.content).values_um == pytest.approx(PUBLISHED_UM, abs=0.1)


@pytest.mark.parametrize(("eye", "start_x_mm"), [(Eye.RIGHT, 2.3), (Eye.LEFT, 5.7)])
def test_a_ring_starts_temporal_and_goes_over_the_top(tmp_path, eye, start_x_mm):
    path_mm = read_scan(vol_file(tmp_path / "a.vol", ring(eye), eye))[0].content.paths_mm[0]
    np.testing.assert_allclose(path_mm[[0, 18]], [(start_x_mm, 4), (4, 2.3)])


def test_several_rings_in_one_file_are_not_placed_as_lines(small):
    data, path = small
    path.write_bytes(patched(data, 16, struct.pack("<i", 2)) + data[FIRST_BSCAN:])
    paths_mm = np.concatenate([reading.content.paths_mm for reading in read_scan(path)])
    np.testing.assert_allclose(paths_mm, ring().paths_mm.repeat(2, axis=0))


def test_six_sectors_by_hand():
    # NS is wholly superior; N has 10° of superior, 90° of nasal and 10° of inferior.
    expected_um = {"T": 60, "TS": 120, "NS": 120, "N": (1200 + 7200 + 1400) / 110, "NI": 140, "TI": 140}
    assert ring_rnfl(ring()).sectors_um == pytest.approx(expected_um)


def test_the_real_line_scan_has_gaps_and_no_rnfl(public_data):
    scan = read_scan(public_data / LINE_SAMPLE)[0].content
    assert scan.pattern is ScanPattern.LINE and rnfl_if_any(scan) is None
    assert {layer: np.isfinite(px).sum() for layer, px in scan.layers_px.items()} == {
        Layer.ILM: 759,
        Layer.BM: 633,
    }


@pytest.mark.parametrize("depth_px", [np.nan, 2.0], ids=["missing", "crossed"])
def test_a_quadrant_with_a_gap_gives_no_values(depth_px):
    scan = ring()
    scan.layers_px[Layer.RNFL][0, 12] = depth_px
    assert ring_rnfl(scan).superior_um == pytest.approx(120)
    scan.layers_px[Layer.RNFL][0, 13:15] = depth_px
    with pytest.raises(RefusalError, match=r"not segmented all round \(superior\)"):
        ring_rnfl(scan)


def test_a_volume_keeps_its_layers_geometry_and_mark(tmp_path):
    written = replace(volume(), simulated=True)
    path = vol_file(tmp_path / "a.vol", written)
    scan = read_scan(path)[0].content
    assert scan.simulated and b"SIMULATED" in path.read_bytes()[:2048]
    np.testing.assert_array_equal(scan.bscans, written.bscans)
    np.testing.assert_allclose(scan.paths_mm, written.paths_mm)
    np.testing.assert_allclose(scan.thickness_um(Layer.RNFL, Layer.IPL), 80)


def test_an_unstated_eye_is_not_guessed(small):
    data, path = small
    path.write_bytes(patched(data, 84, b"\0\0"))
    assert read_scan(path)[0].eye is None


@pytest.mark.parametrize(
    ("offset", "new", "cause"),
    [
        (12, struct.pack("<i", -5), "header is damaged"),
        (16, struct.pack("<i", 2**31 - 1), "header is damaged"),
        (12, struct.pack("<3i", 8000, 2000, 8000), "too large"),
        (12, struct.pack("<3i", 1000, 300, 1000), "truncated"),
        (40, struct.pack("<d", float("nan")), "header is damaged"),
        (48, struct.pack("<2i", 70000, 70000), "header is damaged"),
        (48, struct.pack("<2i", 40, 40), "do not lead to a B-scan"),
        (100, struct.pack("<i", -1), "header is damaged"),
        (FIRST_BSCAN + 48, struct.pack("<i", 10**9), "layers"),
        (0, b"\0\0\0", "damaged header"),
    ],
)
def test_an_absurd_header_is_refused_before_room_is_made(small, offset, new, cause):
    data, path = small
    path.write_bytes(patched(data, offset, new))
    tracemalloc.start()
    try:
        with pytest.raises(RefusalError, match=cause):
            read_scan(path)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@given(share=st.floats(0.001, 0.9999))
def test_any_truncation_is_refused(small, share):
    data, path = small
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(RefusalError, match="truncated"):
        read_file(path)


@pytest.mark.filterwarnings("error")
@settings(max_examples=200)
@given(
    offset=st.integers(0, 208) | st.integers(FIRST_BSCAN, FIRST_BSCAN + 300),
    new=st.binary(min_size=1, max_size=8) | st.sampled_from([b"\xff" * 8, b"\x7f" * 8, bytes(8)]),
)
def test_any_damage_is_read_or_refused(small, offset, new):
    data, path = small
    path.write_bytes(patched(data, offset, new))
    with contextlib.suppress(RefusalError):
        scan = read_scan(path)[0].content
        assert scan.paths_mm is None or np.isfinite(scan.paths_mm).all()
        assert (rnfl := rnfl_if_any(scan)) is None or 1 <= rnfl.mean_um <= 400
