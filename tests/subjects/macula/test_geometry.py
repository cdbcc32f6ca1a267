from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from tests.maculae import FOVEA_MM, volume
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import Layer
from vfdesk.formats.scan import read_scan
from vfdesk.imaging.macular_landmarks import find_disc_mm
from vfdesk.imaging.thickness_map import ThicknessMap
from vfdesk.perimetry.displacement import cells_mm, on_retina_deg, stimulus_outlines_deg
from vfdesk.perimetry.macular_grid import MACULAR_GRID, has_contiguous_pair, repeatable_defects
from vfdesk.subjects.macula.results.measurement import (
    Landmarks,
    Macula,
    Origin,
    Placement,
    disc_at_tilt_mm,
    locate,
    macula_of,
    measure_um,
    stimulus_means_um,
)

X, Y = MACULAR_GRID.xy_deg.T


def table(public_data, name):
    return np.loadtxt(public_data / "visualfields" / name, delimiter=",", skiprows=1)


def measured_um(scan, eye=Eye.RIGHT):
    macula = macula_of(scan, eye)
    return measure_um(macula, locate(macula, Placement()))


def test_the_displaced_10_2_is_the_published_one(public_data):
    expected, (degrees, mm) = (
        table(public_data, "expected_drasdo_10-2.csv"),
        table(public_data, "drasdo_degrees_mm.csv").T,
    )
    ours_mm = cells_mm(on_retina_deg(expected[:, 1:3]), 0)
    ours_deg = np.interp(abs(ours_mm), mm, degrees) * ours_mm / abs(ours_mm)
    assert np.abs(ours_deg.conj() - expected[:, 3:] @ [1, 1j]).max() < 0.02


def test_tilted_outlines_follow_the_drasdo_table(public_data):
    lut, (degrees, mm) = table(public_data, "drasdo_lut.csv"), table(public_data, "drasdo_degrees_mm.csv").T
    steps = np.unique(lut[:, 0])
    look_up = RegularGridInterpolator((steps, steps), (lut[:, 2:] @ [1, 1j]).reshape(len(steps), -1))
    outlines_deg = stimulus_outlines_deg(X - 1j * Y)
    for tilt_deg in (-4, 7, 16):
        turn = np.exp(1j * np.radians(tilt_deg))
        cones_mm = np.interp(abs(outlines_deg), degrees, mm) * outlines_deg / abs(outlines_deg) / turn
        expected_mm = look_up((cones_mm.real, cones_mm.imag)) * turn
        assert np.abs(cells_mm(outlines_deg, tilt_deg) - expected_mm).max() < 0.01


def test_the_grid_adds_twelve_points_to_the_10_2():
    added = {(abs(x), abs(y)) for x, y in MACULAR_GRID.xy_deg if np.hypot(x, y) > 9.1}
    assert len(MACULAR_GRID) == 80 and added == {(3, 9), (9, 3), (9, 9)}


@pytest.mark.parametrize("eye", Eye)
@pytest.mark.parametrize(("slant_deg", "rows", "columns"), [(0, 1, 1), (-7, -1, 1), (7, 1, -1), (90, -1, -1)])
def test_the_lower_temporal_retina_sees_the_upper_nasal_field(eye, slant_deg, rows, columns):
    macula = macula_of(volume(eye is Eye.RIGHT, slant_deg, rows, columns), eye)
    landmarks = locate(macula, Placement())
    assert abs(landmarks.fovea_mm - FOVEA_MM) < 0.06
    assert landmarks.disc_origin is Origin.FOUND and landmarks.tilt_deg == pytest.approx(8.1, abs=1.5)
    assert measure_um(macula, landmarks) == pytest.approx(np.where((X < 0) & (Y > 0), 50, 90), abs=1)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.floats(-10, 20), st.floats(-10, 20))
def test_a_mirrored_left_eye_measures_as_the_right_one(seed, tilt_deg, as_if_deg):
    um, found = np.random.default_rng(seed).uniform(30, 100, (81, 81)), []
    for eye, values_um in ((Eye.RIGHT, um), (Eye.LEFT, um[:, ::-1])):
        fovea_mm = complex(0.2 * eye.x_sign, 0.1)
        landmarks = Landmarks(eye, fovea_mm, disc_at_tilt_mm(eye, fovea_mm, tilt_deg), *[Origin.PLACED] * 2)
        macula = Macula(eye, ThicknessMap(values_um, -4 - 4j, (0.1, 0.1)))
        found.append(stimulus_means_um(macula, landmarks, as_if_deg))
    assert found[0] == pytest.approx(found[1], nan_ok=True) and np.nanstd(found[0]) > 1


def test_an_eye_measured_as_if_of_another_tilt_is_like_an_eye_of_that_tilt():
    def means_um(tilt_deg, as_if_deg):
        empty = ThicknessMap(np.empty((161, 161)), -4 - 4j, (0.05, 0.05))
        above_axis_mm = (empty.positions_mm.conj() / np.exp(1j * np.radians(tilt_deg))).imag
        macula = Macula(Eye.RIGHT, replace(empty, um=70 + 10 * above_axis_mm))
        landmarks = Landmarks(Eye.RIGHT, 0j, disc_at_tilt_mm(Eye.RIGHT, 0j, tilt_deg), *[Origin.PLACED] * 2)
        return stimulus_means_um(macula, landmarks, as_if_deg)

    assert means_um(2, 14) == pytest.approx(means_um(14, None), abs=0.01)
    assert np.abs(means_um(2, None) - means_um(14, None)).max() > 4


def test_a_point_off_the_scan_or_unsegmented_is_missing():
    scan = volume(height_mm=4.4)
    scan.layers_px[Layer.IPL][:, 92:] = np.nan  # the nasal edge
    um = measured_um(scan)
    assert np.isnan(um[(abs(Y) == 9) | (X == 9)]).all()
    assert np.isfinite(um[(abs(Y) <= 3) & (X <= 3)]).all() and np.nanmin(um) > 49


@pytest.mark.parametrize("stated_px", [0, 1.25, 40])  # nothing, the RNFL's own edge, and far too deep
def test_a_boundary_that_the_device_did_not_find_is_missing_and_not_thin(stated_px):
    scan = volume()
    scan.layers_px[Layer.RNFL][:, 92:] = 1.25 if stated_px else 0
    scan.layers_px[Layer.IPL][:, 92:] = stated_px
    um = measured_um(scan)
    assert np.isnan(um[X == 9]).all() and np.nanmin(um) > 49 and np.nanmax(um) < 91


def test_the_fovea_of_an_eye_with_no_cells_left_is_not_lost_to_the_disc():
    def floor_um(nasal_mm, superior_mm):
        pit_um = 40 - 22 * np.exp(-((np.hypot(nasal_mm, superior_mm) / 0.35) ** 2))
        return np.where(np.hypot(nasal_mm - 4.2, superior_mm - 0.6) < 0.85, 0, pit_um)

    assert abs(locate(macula_of(volume(um=floor_um), Eye.RIGHT), Placement()).fovea_mm - FOVEA_MM) < 0.06


def disc_um(nasal_mm, superior_mm):
    return np.where(np.hypot(nasal_mm, superior_mm) < 0.85, 0, 45)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: volume(um=disc_um), "of the disc"),
        (lambda: volume(um=lambda x, y: np.where(disc_um(x, y) > 0, 45, np.nan)), "of the disc"),
        (lambda: volume(rnfl_um=95), "of the disc"),
        (lambda: volume(um=lambda x, y: 60 + 0 * x), "no foveal pit"),
        (lambda: volume(height_mm=2), "covers only"),
        (lambda: volume(height_mm=14), "mm apart"),
        (lambda: volume(nasal_is_right=False), "OS (left eye), not in OD"),
        (lambda: replace(volume(), layers_px={}), "lacks the layers"),
        (lambda: replace(volume(), paths_mm=None), "upper and lower could be confused"),
        (
            lambda: replace(
                volume(), paths_mm=np.concatenate([volume().paths_mm[1:], volume(slant_deg=30).paths_mm[:1]])
            ),
            "not parallel",
        ),
    ],
)
def test_an_unsuitable_volume_is_refused_with_the_reason(make, reason):
    with pytest.raises(RefusalError) as refusal:
        measured_um(make())
    assert reason in str(refusal.value)


def test_a_real_disc_is_found_at_the_edge_of_its_image(public_data):
    infrared = read_scan(public_data / "formats/heidelberg-vol/line_716_0.vol")[0].content.infrared
    sought = (infrared.pixels, infrared.mm_per_px, 4.54 + 4.54j)
    assert abs(find_disc_mm(*sought, 1) - (9.3 + 4.25j)) < 0.3 and find_disc_mm(*sought, -1) is None


def test_a_defect_must_repeat():
    pairs = {(2, 2): 1, (1, 5): 1, (5, 0.5): 1, (2, 5): 0, (0.5, 100): 0, (5, 5): 0, (0.5, np.nan): np.nan}
    assert repeatable_defects(np.array(list(pairs)).T) == pytest.approx(list(pairs.values()), nan_ok=True)


@pytest.mark.parametrize(
    ("other", "expected"), [((3, 1), True), ((3, 3), True), ((5, 1), False), ((1, 1), False)]
)
def test_contiguous_points(other, expected):
    marked = np.array([tuple(xy) in ((1, 1), other) for xy in MACULAR_GRID.xy_deg])
    assert has_contiguous_pair(marked) == expected
