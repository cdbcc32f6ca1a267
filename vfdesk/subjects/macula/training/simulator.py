"""A simulated cohort for `train gcipl`: one eye a patient, and repeated fields of those with glaucoma."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from vfdesk.exams.scan import Infrared, Layer, Scan, ScanPattern, line_path_mm
from vfdesk.formats.oct.vol_layout import SIMULATOR
from vfdesk.formats.thickness_map import write_thickness_map
from vfdesk.imaging.thickness_map import Positions, ThicknessMap
from vfdesk.modelling.simulator.cohort_files import Record, Rows, point_columns, write_patients
from vfdesk.modelling.simulator.eyes import SimulatedEye, random_patient
from vfdesk.modelling.simulator.fields import PERIMETER, tested_field
from vfdesk.modelling.simulator.optics import detected
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, Floats
from vfdesk.subjects.macula.results.measurement import disc_at_tilt_mm
from vfdesk.subjects.macula.training.simulated_layers import SimulatedMacula, random_macula

_WIDTH_MM, _HEIGHT_MM = 8.7, 7.2  # the posterior pole scan's 30° × 25°
_MAP_STEP_MM = 0.075
_SEGMENTATION_NOISE_UM = 2.0
_DECENTRED_MM = 0.12
_BSCANS, _ASCANS, _DEPTH_PX, _UM_PER_PX = 61, 192, 96, 5.0
_INFRARED_PX = 256


def thickness_map(macula: SimulatedMacula, age_years: float, years: float, rng: Generator) -> ThicknessMap:
    shape = round(_HEIGHT_MM / _MAP_STEP_MM), round(_WIDTH_MM / _MAP_STEP_MM)
    empty = ThicknessMap(np.empty(shape), (1 + 1j) * _MAP_STEP_MM / 2, (_MAP_STEP_MM, _MAP_STEP_MM))
    fovea_mm = complex(_WIDTH_MM, _HEIGHT_MM) / 2 + complex(*rng.normal(0, _DECENTRED_MM, 2))
    um = _segmented_um(macula, empty.positions_mm - fovea_mm, age_years, years, rng)
    return ThicknessMap(um.round(), empty.first_mm, empty.step_mm)


def macular_volume(macula: SimulatedMacula, age_years: float, years: float, rng: Generator) -> Scan:
    """A volume as a Spectralis takes it: along the line from fovea to disc, and from the bottom up."""
    middle_mm = (1 + 1j) * _WIDTH_MM / 2
    fovea_mm = middle_mm + complex(*rng.normal(0, _DECENTRED_MM, 2))
    disc_mm = disc_at_tilt_mm(macula.eye.side, fovea_mm, macula.tilt_deg)
    slant = np.exp(-1j * np.radians(macula.tilt_deg) * macula.eye.side.x_sign)
    ends_mm = middle_mm + slant * (np.linspace(1j, -1j, _BSCANS)[:, None] * _HEIGHT_MM + (-8, 8)) / 2
    lines_mm = np.stack([ends_mm.real, ends_mm.imag], axis=-1)
    paths_mm = np.array([line_path_mm(start_mm, end_mm, _ASCANS) for start_mm, end_mm in lines_mm])
    places_mm = paths_mm @ np.array([1, 1j])
    outside_pit = 1 - np.exp(-((np.abs(places_mm - fovea_mm) / 0.6) ** 2))
    bruch_um = 420 - 3 * np.abs(places_mm - fovea_mm) ** 2
    ipl_um = bruch_um - 185 - 25 * outside_pit
    rnfl_um = ipl_um - _segmented_um(macula, places_mm - fovea_mm, age_years, years, rng)
    ilm_um = rnfl_um - outside_pit * (18 + 60 * np.exp(-np.abs(places_mm - disc_mm) / 1.6))
    depths_um = {Layer.ILM: ilm_um, Layer.RNFL: rnfl_um, Layer.IPL: ipl_um, Layer.BM: bruch_um}
    steps = ((ilm_um, 0.8), (rnfl_um, -0.38), (ipl_um, -0.2), (bruch_um - 55, 0.6), (bruch_um, -0.6))
    depth_um = (np.arange(_DEPTH_PX)[:, None] + 0.5) * _UM_PER_PX
    light = sum(rise * (depth_um > top_um[:, None]) for top_um, rise in steps)
    return Scan(
        ScanPattern.VOLUME,
        detected(np.asarray(light, np.float32), 0.15, 0.06, rng),
        _infrared(fovea_mm, disc_mm, rng),
        8 / _ASCANS,
        _UM_PER_PX / 1000,
        paths_mm,
        {layer: um / _UM_PER_PX for layer, um in depths_um.items()},
        SIMULATOR,
        simulated=True,
    )


def _segmented_um(
    macula: SimulatedMacula, offsets_mm: Positions, age_years: float, years: float, rng: Generator
) -> Floats:
    noise_um = rng.normal(0, _SEGMENTATION_NOISE_UM, offsets_mm.shape)
    return np.maximum(macula.gcipl_um(offsets_mm, age_years, years) + noise_um, 1)


def _infrared(fovea_mm: complex, disc_mm: complex, rng: Generator) -> Infrared:
    mm_per_px = _WIDTH_MM / _INFRARED_PX
    steps_mm = (np.arange(_INFRARED_PX) + 0.5) * mm_per_px
    places_mm = steps_mm + 1j * steps_mm[:, None]
    light = 0.6 - 0.15 * np.exp(-(np.abs(places_mm - fovea_mm) ** 2))
    light -= 0.35 * np.exp(-((np.abs(places_mm - disc_mm) / 0.85) ** 8))
    return Infrared(detected(light.astype(np.float32), 0.06, 0.02, rng), (mm_per_px, mm_per_px))


REPEATED_GRIDS = (GRID_10_2, GRID_24_2) * 2
_MAPS = "maps"
_GLAUCOMA_EVERY = 4


def write_macular_cohort(
    out: Path, patients: int, folds: int, seed: int, report: Report = silently
) -> dict[str, Path]:
    def rows_of(number: int) -> Rows:
        rng, patient_id = np.random.default_rng([seed, number, 2]), f"SIMULATED-M{seed}-{number + 1:05}"
        has_glaucoma = number % _GLAUCOMA_EVERY == _GLAUCOMA_EVERY - 1
        fold = number // _GLAUCOMA_EVERY % folds + 1
        return [("cohort", row | {"fold": fold}) for row in _rows(patient_id, has_glaucoma, out, rng)]

    return write_patients(out, _MAPS, patients, rows_of, report)


def _eye(has_glaucoma: bool, rng: Generator) -> SimulatedEye:
    while True:
        eye = random_patient("", rng).eyes[rng.choice(2)]
        if not has_glaucoma:
            return replace(eye, defects=(), diffuse_db=0.0)
        if eye.defects:
            # Early disease, as in the paper: an advanced field has no pattern deviation.
            early = (replace(defect, depth_db=defect.depth_db / 2) for defect in eye.defects)
            return replace(eye, defects=tuple(early), diffuse_db=0.0)


def _rows(patient_id: str, has_glaucoma: bool, out: Path, rng: Generator) -> Iterator[Record]:
    eye, age_years = _eye(has_glaucoma, rng), round(rng.uniform(45 if has_glaucoma else 20, 84), 1)
    macula, name = random_macula(eye, rng), f"{_MAPS}/{patient_id}-{eye.side.value}.csv"
    marks: Record = {"simulated": "yes", "id": patient_id, "eye": eye.side.value}
    lines = marks | {"years": 0, "device": SIMULATOR, "tilt": macula.tilt_deg}
    write_thickness_map(out / name, thickness_map(macula, age_years, 0, rng), eye.side.x_sign, lines)
    row = marks | {"patient": patient_id, "age": age_years, "diagnosis": eye.diagnosis.value, "scan": name}
    row["visit_years"] = 0
    if not has_glaucoma:
        yield row
    for grid in REPEATED_GRIDS if has_glaucoma else ():
        yield row | {"perimeter": PERIMETER} | point_columns(tested_field(eye, age_years, 0, rng, grid))
