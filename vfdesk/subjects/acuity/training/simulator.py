"""Simulated eyes whose acuity has three causes, each of which shows in one input alone.

Fluid at the fovea shows in the macular OCT, loss of the papillomacular bundle in the disc's OCT, and a cloudy
lens in the photograph. Real causes overlap; these are kept apart so that fusion can be proved.
"""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from vfdesk.exams.identity import Eye, Identity, VisitTime
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import Layer, Pixels, Scan, ScanPattern, line_path_mm
from vfdesk.formats.oct.simulated_pictures import write_simulated_picture
from vfdesk.formats.oct.vol_writer import write_vol
from vfdesk.imaging.filters import Planes, blurred
from vfdesk.modelling.simulator.cohort_files import Record, Rows, write_patients
from vfdesk.modelling.simulator.eyes import Defect, SimulatedEye, SimulatedPatient
from vfdesk.modelling.simulator.optics import RING_RADIUS_MM, detected
from vfdesk.modelling.training.progress import Report, silently
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.acuity.results import DISC, MACULA, PHOTO
from vfdesk.subjects.oct.training.simulated_ring import DEVICE, OUTER_RETINA_UM, retina_light
from vfdesk.subjects.oct.training.simulator import numbered_patient

_HEALTHY_LETTERS, _RETEST_SD_LETTERS = 88.0, 2.5
_WORST_LOSS_LETTERS = np.array([34.0, 26.0, 28.0])  # by fluid, by the bundle and by the lens
_SPARED_SHARE = 0.35  # for each cause
_LINES, _ASCANS, _DEPTH_PX, _UM_PER_PX, _WIDTH_MM = 4, 160, 128, 7.74, 6.0
_LINE_ANGLES_DEG = np.arange(_LINES) * 180 / _LINES
_ALONG_MM = np.linspace(-_WIDTH_MM / 2, _WIDTH_MM / 2, _ASCANS)
_DEPTH_UM = (np.arange(_DEPTH_PX)[:, None] + 0.5) * _UM_PER_PX
_PHOTO_PX = 224


@dataclass(frozen=True, slots=True, eq=False)
class CentralVision:
    eye: SimulatedEye
    fluid: float  # each from 0 to 1
    bundle_loss: float
    haze: float

    @classmethod
    def random(cls, eye: SimulatedEye, rng: Generator) -> "CentralVision":
        return cls(eye, *(rng.random(3) * (rng.random(3) > _SPARED_SHARE)).tolist())

    def tested_letters(self, rng: Generator) -> int:
        loss = _WORST_LOSS_LETTERS @ (self.fluid, self.bundle_loss, self.haze)
        return round(max(0.0, rng.normal(_HEALTHY_LETTERS - loss, _RETEST_SD_LETTERS)))

    def disc_scan(self, rng: Generator) -> Scan:
        """A star of lines through the disc. The loss shows in the horizontal one, and not in the vertical."""
        temporal = Defect(centre_deg=0, half_width_deg=55, depth_db=14 * self.bundle_loss, growth_per_year=0)
        eye = replace(self.eye, defects=(temporal,), diffuse_db=0)
        lights, surfaces_um, bruchs_um = zip(
            *(_disc_section(eye, angle_deg, rng) for angle_deg in _LINE_ANGLES_DEG), strict=True
        )
        layers_um = {Layer.ILM: np.array(surfaces_um), Layer.BM: np.array(bruchs_um)}
        return replace(_star(lights, rng), layers_px={k: um / _UM_PER_PX for k, um in layers_um.items()})

    def macular_scan(self, rng: Generator) -> Scan:
        return _star([self._foveal_section(rng) for _ in range(_LINES)], rng)

    def _foveal_section(self, rng: Generator) -> Planes:
        x_mm, bruch_um = _placed_line(rng)
        height_um = bruch_um - _DEPTH_UM
        cyst_um = 200 * self.fluid * np.exp(-((x_mm / (0.35 + 0.6 * self.fluid)) ** 2))
        in_tissue_um = height_um - np.clip(height_um - 100, 0, cyst_um)
        surface_um = 290 * self.eye.build**0.3 - 120 * np.exp(-((x_mm / 0.5) ** 2))
        light = retina_light(in_tissue_um) * np.clip((surface_um - in_tissue_um) / 9, 0, 1)
        in_cyst = (height_um > 100) & (height_um < 100 + cyst_um)
        return (np.where(in_cyst, 0.03, light) * rng.uniform(0.8, 1.05)).astype(np.float32)

    def photograph(self, rng: Generator) -> Pixels:
        steps = np.linspace(-1, 1, _PHOTO_PX, dtype=np.float32)
        x, y = np.meshgrid(steps, steps)
        disc = np.exp(-((np.hypot(x - 0.55, y) / (0.13 * self.eye.disc_radius_mm)) ** 4))
        shade = (
            (1 - 0.3 * np.exp(-((np.hypot(x, y) / 0.2) ** 2))) * self._vessels() * (1 - 0.25 * (x**2 + y**2))
        )
        shade, disc = (blurred(each, 0.6 + 3 * self.haze) for each in (shade, disc))
        colours = shade[..., None] * rng.normal((0.72, 0.34, 0.16), 0.03)
        colours += disc[..., None] * (0.3, 0.45, 0.35)
        veiled = colours + 0.5 * self.haze * ((0.7, 0.5, 0.3) - colours)
        pixels = detected(veiled.astype(np.float32), 0.01, 0, rng) * (np.hypot(x, y) < 0.98)[..., None]
        return np.ascontiguousarray(pixels[:, :: self.eye.side.x_sign])

    def _vessels(self) -> Planes:
        canvas, along = Image.new("L", (_PHOTO_PX, _PHOTO_PX), 255), np.linspace(0, 1.5, 24)
        for start_deg, bend in zip(self.eye.vessels_deg, self.eye.vessel_bends, strict=True):
            turn = np.radians(start_deg) - (0.75 + 0.08 * bend) * along * np.sin(np.radians(start_deg))
            course = (0.55 - along * np.exp(1j * turn) + 1 + 1j) * _PHOTO_PX / 2
            ImageDraw.Draw(canvas).line(list(zip(course.real, course.imag, strict=True)), fill=150, width=3)
        return np.asarray(canvas, dtype=np.float32) / np.float32(255)


def _star(lights: Sequence[Planes], rng: Generator) -> Scan:
    turns = np.radians(_LINE_ANGLES_DEG)
    ends_mm = _WIDTH_MM / 2 * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    return Scan(
        ScanPattern.VOLUME,
        np.stack([detected(light, 0.15, 0.07, rng) for light in lights]),
        lateral_mm_per_px=_WIDTH_MM / _ASCANS,
        axial_mm_per_px=_UM_PER_PX / 1000,
        paths_mm=np.array([line_path_mm(4 - end, 4 + end, _ASCANS) for end in ends_mm]),
        device=DEVICE,
        simulated=True,
    )


def _placed_line(rng: Generator) -> tuple[Floats, Floats]:
    """Each A-scan's distance from the star's centre in mm, and the depth of Bruch's membrane there in µm."""
    x_mm = _ALONG_MM - rng.normal(0, 0.1)
    return x_mm, rng.normal(680, 20) + rng.normal(0, 12) * x_mm - 4 * x_mm**2


def _disc_section(eye: SimulatedEye, angle_deg: float, rng: Generator) -> tuple[Planes, Floats, Floats]:
    """Gives the line's light, and the depths in µm of the retina's surface and of Bruch's membrane."""
    x_mm, bruch_um = _placed_line(rng)
    # The image's y runs down, and a right eye's temporal side is on its left.
    side_deg = np.where(x_mm > 0, 0, 180) + (180 + angle_deg if eye.side is Eye.RIGHT else -angle_deg)
    radii = np.abs(x_mm) / eye.disc_radius_mm
    crowding = RING_RADIUS_MM / np.maximum(np.abs(x_mm), eye.disc_radius_mm)  # the fibres converge
    lost_share = 1 - eye.surviving_share(side_deg, 0)  # the cup widens there, and the fibres dim
    cup_um = 620 * np.exp(-((radii / (1.3 * eye.cup_share + 0.7 * lost_share)) ** 3))
    surface_um = bruch_um - OUTER_RETINA_UM - eye.rnfl_um(side_deg, 0) * crowding + cup_um
    height_um = bruch_um - _DEPTH_UM
    fibres = (0.82 - 0.4 * lost_share) * np.exp(np.minimum(height_um, 0) / 150)
    light = np.where((height_um > OUTER_RETINA_UM) | (radii < 1), fibres, retina_light(height_um))
    light *= np.clip((_DEPTH_UM - surface_um) / 9, 0, 1) * rng.uniform(0.8, 1.05)
    return light.astype(np.float32), surface_um, bruch_um


_IMAGES = "images"
_VISIT = VisitTime(dt.date(2020, 1, 1))  # a .vol file has room for a date, and none for years


def write_acuity_cohort(
    out: Path, patients: int, folds: int, seed: int, report: Report = silently
) -> dict[str, Path]:
    """Writes one table, which serves as a cohort, as cases, and for an import."""

    def rows_of(number: int) -> Rows:
        patient, rng = numbered_patient(seed, number)
        return [("cohort", row | {"fold": number % folds + 1}) for row in _records(patient, out, rng)]

    return write_patients(out, _IMAGES, patients, rows_of, report)


def _records(patient: SimulatedPatient, out: Path, rng: Generator) -> Iterator[Record]:
    for eye in patient.eyes:
        vision, case = CentralVision.random(eye, rng), f"{patient.patient_id}-{eye.side.value}"
        endings = {MACULA: "macula.vol", DISC: "disc.vol", PHOTO: "photograph.png"}
        files = {name: f"{_IMAGES}/{case}-{ending}" for name, ending in endings.items()}
        for name, scan in ((MACULA, vision.macular_scan(rng)), (DISC, vision.disc_scan(rng))):
            write_vol(out / files[name], Reading(scan, Identity(patient.patient_id), eye.side, _VISIT))
        write_simulated_picture(out / files[PHOTO], vision.photograph(rng))
        yield {
            "id": case,
            "patient": patient.patient_id,
            "eye": eye.side.value,
            "date": str(_VISIT),
            "age": patient.age_years,
            **files,
            "letters": vision.tested_letters(rng),
        }
