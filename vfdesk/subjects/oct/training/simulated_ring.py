"""A simulated eye's ring scan."""

import numpy as np
from numpy.random import Generator

from vfdesk.exams.scan import Layer, Scan, ScanPattern, ring_angles_deg, ring_path_mm
from vfdesk.imaging.filters import Planes
from vfdesk.modelling.simulator.eyes import SimulatedEye
from vfdesk.modelling.simulator.infrared import SIDE_MM, infrared_image
from vfdesk.modelling.simulator.optics import RING_RADIUS_MM, arching_deg, detected, vessel_angles_deg
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.nerve_fibres import wrapped_deg

DEVICE = "SIMULATED"
_ASCANS, _DEPTH_PX, _UM_PER_PX = 384, 256, 3.87
_ANGLES_DEG = ring_angles_deg(_ASCANS)
_WEAK_SIGNAL_SHARE = 0.15
# Brightness by micrometres above Bruch's membrane, from the sclera up to the ganglion cells.
_OUTER_UM = (-330, -190, -110, -15, 0, 24, 34, 48, 58, 68, 76, 118, 130, 144, 154, 172, 182, 204, 216)
_OUTER_LIGHT = (3, 20, 38, 45, 88, 92, 52, 80, 26, 42, 16, 17, 46, 46, 24, 24, 50, 50, 33)
OUTER_RETINA_UM = 232.0


def ring_scan(eye: SimulatedEye, years: float, rng: Generator) -> Scan:
    turns = np.radians(_ANGLES_DEG)
    tilt_um = sum(rng.normal(0, um) * np.cos(k * turns + rng.uniform(0, 7)) for k, um in ((1, 28), (2, 10)))
    bruch_um: Floats = np.asarray(rng.normal(610, 22) + tilt_um)
    rnfl_edge_um = bruch_um - OUTER_RETINA_UM * rng.normal(1, 0.025)
    vessels = _vessel_cover(eye)
    rnfl_um = eye.rnfl_um(_ANGLES_DEG - arching_deg(_ANGLES_DEG, RING_RADIUS_MM), years) + 14 * vessels
    boundaries_um = {Layer.ILM: rnfl_edge_um - rnfl_um, Layer.RNFL: rnfl_edge_um, Layer.BM: bruch_um}
    light = _tissue(boundaries_um, vessels) * _signal(rng)
    centre_mm = np.full(2, SIDE_MM / 2)
    start_mm = centre_mm - (eye.side.x_sign * RING_RADIUS_MM, 0)
    return Scan(
        pattern=ScanPattern.RING,
        bscans=detected(light, 0.17, 0.07, rng)[None],
        infrared=infrared_image(eye, years, rng),
        lateral_mm_per_px=2 * np.pi * RING_RADIUS_MM / _ASCANS,
        axial_mm_per_px=_UM_PER_PX / 1000,
        paths_mm=ring_path_mm(start_mm, centre_mm, _ASCANS)[None],
        layers_px={layer: depth_um[None] / _UM_PER_PX for layer, depth_um in boundaries_um.items()},
        device=DEVICE,
        simulated=True,
    )


def _vessel_cover(eye: SimulatedEye) -> Floats:
    """How far a vessel covers each A-scan, from 0 between the vessels to 1 under one."""
    away_deg = wrapped_deg(_ANGLES_DEG[:, None] - vessel_angles_deg(eye, np.array([RING_RADIUS_MM])))
    half_widths_deg = np.degrees(eye.vessel_widths_mm / 2 / RING_RADIUS_MM)
    return np.exp(-((away_deg / half_widths_deg) ** 4)).max(axis=1)


def retina_light(height_um: Floats | Planes) -> Planes:
    """The retina's brightness at each height above Bruch's membrane."""
    return np.interp(height_um, _OUTER_UM, _OUTER_LIGHT).astype(np.float32) / 100


def _tissue(boundaries_um: dict[Layer, Floats], vessels: Floats) -> Planes:
    depth_um = (np.arange(_DEPTH_PX, dtype=np.float32)[:, None] + 0.5) * _UM_PER_PX
    surface, edge, bruch = (depths_um.astype(np.float32) for depths_um in boundaries_um.values())
    height_um = (bruch - depth_um) * (OUTER_RETINA_UM / (bruch - edge))
    shadowed = retina_light(height_um) * (1 - 0.65 * vessels).astype(np.float32)
    in_retina, below_rnfl = (np.clip((depth_um - top) / 9 + 0.5, 0, 1) for top in (surface, edge))
    return np.asarray(in_retina * (0.82 + below_rnfl * (shadowed - 0.82)), dtype=np.float32)


def _signal(rng: Generator) -> Planes:
    """Each A-scan's signal strength. Now and then a floater or the pupil's edge dims a stretch."""
    signal = np.full(_ASCANS, rng.uniform(0.75, 1.05))
    if rng.random() < _WEAK_SIGNAL_SHARE:
        away_deg = wrapped_deg(_ANGLES_DEG - rng.uniform(0, 360))
        signal *= 1 - rng.uniform(0.4, 0.85) * np.exp(-((away_deg / rng.uniform(12, 45)) ** 2))
    return signal.astype(np.float32)
