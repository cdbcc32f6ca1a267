"""Finds the fovea in a map of the ganglion cell layers, and the disc in an infrared image."""

import numpy as np
from numpy.typing import NDArray

from vfdesk.imaging.thickness_map import Plane, Positions, ThicknessMap, bilinear

DISC_DISTANCES_MM = (3.2, 6.0)  # from the fovea
_TURNS = np.exp(2j * np.pi * (np.arange(24) + 0.5) / 24)
_PIT_MM, _WALL_MM, _RING_MM = (0.05, 0.15), (0.6,), (0.9, 1.2)
_SEARCH_STEP_MM = 0.2
_SHALLOWEST_PIT = 0.6  # the floor's thickness, as a share of the ring's round it
_THINNEST_WALL = 0.45  # also a share of the ring's: the disc is a hole too, but a wider one
_THINNEST_RING_UM = 20.0
_DISC_RADII_MM = (0.7, 0.85, 1.0)
_DISC_EDGE_MM = 0.18
_LEAST_DISC_CONTRAST = 0.2


def known_mean(values: Plane, least_share: float) -> Plane:
    """Averages the last axis, skipping NaN. Gives NaN where too few values are known."""
    counts = np.isfinite(values).sum(axis=-1)
    means = np.nansum(values, axis=-1) / np.maximum(counts, 1)
    return np.where(counts >= least_share * values.shape[-1], means, np.nan)


def circles_um(layer: ThicknessMap, centres_mm: Positions, radii_mm: tuple[float, ...]) -> Plane:
    """Gives the mean thickness on circles round each centre."""
    return known_mean(layer.at(centres_mm[:, None] + np.outer(radii_mm, _TURNS[::3]).ravel()), 0.5)


def _lattice(start_mm: complex, end_mm: complex, step_mm: float) -> Positions:
    xs, ys = np.arange(start_mm.real, end_mm.real, step_mm), np.arange(start_mm.imag, end_mm.imag, step_mm)
    return (xs + 1j * ys[:, None]).ravel()


def deepest_hollow_mm(gcipl: ThicknessMap) -> complex | None:
    """Finds a place much thinner than the ring round it: the fovea or, on a scan of the disc, the disc."""
    # Where the layers vanish, some devices give no boundary at all.
    filled = ThicknessMap(np.nan_to_num(gcipl.um), gcipl.first_mm, gcipl.step_mm)
    # A wide scan has the disc at its side, and in advanced disease that is the deeper hollow.
    start_mm, end_mm = gcipl.corners_mm
    margin_mm = (end_mm - start_mm).real / 5
    candidates_mm = _lattice(start_mm + margin_mm, end_mm - margin_mm, _SEARCH_STEP_MM)
    for layer in (gcipl, filled):
        ring_um, pit_um = (
            circles_um(gcipl, candidates_mm, _RING_MM),
            circles_um(layer, candidates_mm, _PIT_MM),
        )
        is_hollow = (pit_um < _SHALLOWEST_PIT * ring_um) & (ring_um > _THINNEST_RING_UM)
        if is_hollow.any():
            best_mm = candidates_mm[np.where(is_hollow, ring_um - pit_um, -np.inf).argmax()]
            # The floor alone places it: a ring that glaucoma has thinned on one side would pull it over.
            near_mm = best_mm + _lattice(-0.3 - 0.3j, 0.31 + 0.31j, 0.02)
            floor_um = circles_um(filled, near_mm, (0.08, 0.16))
            lowest = floor_um <= np.nanmin(floor_um) + 1
            return complex(near_mm[lowest].mean())
    return None


def is_foveal(gcipl: ThicknessMap, hollow_mm: complex) -> bool:
    wall_um, ring_um = (circles_um(gcipl, np.array([hollow_mm]), mm)[0] for mm in (_WALL_MM, _RING_MM))
    return bool(wall_um > _THINNEST_WALL * ring_um)


def find_disc_mm(
    pixels: NDArray[np.uint8], mm_per_px: tuple[float, float], fovea_mm: complex, side: int
) -> complex | None:
    """Finds a dark circle right of the fovea (`side` 1) or left of it (−1). Half may be out of view."""
    nearest_mm, farthest_mm = DISC_DISTANCES_MM
    offsets_mm = _lattice(nearest_mm - 2j, farthest_mm + 1.2j, 0.06)
    offsets_mm = offsets_mm[np.abs(offsets_mm) < farthest_mm]
    return _dark_circle_mm(pixels, mm_per_px, fovea_mm + side * offsets_mm.real + 1j * offsets_mm.imag)


def is_on_disc(pixels: NDArray[np.uint8], mm_per_px: tuple[float, float], place_mm: complex) -> bool:
    near_mm = place_mm + _lattice(-0.6 - 0.6j, 0.61 + 0.61j, 0.06)
    return _dark_circle_mm(pixels, mm_per_px, near_mm) is not None


def _dark_circle_mm(
    pixels: NDArray[np.uint8], mm_per_px: tuple[float, float], centres_mm: Positions
) -> complex | None:
    from scipy.ndimage import uniform_filter

    light = uniform_filter(pixels.astype(float), max(1, round(0.15 / mm_per_px[0])))

    def on_circles(radius_mm: float) -> Plane:
        at_mm = centres_mm[:, None] + radius_mm * _TURNS
        return bilinear(light, at_mm.imag / mm_per_px[1] - 0.5, at_mm.real / mm_per_px[0] - 0.5)

    def edge_contrast(radius_mm: float) -> Plane:
        outside, inside = on_circles(radius_mm + _DISC_EDGE_MM), on_circles(radius_mm - _DISC_EDGE_MM)
        # Capped, so that one dark vessel cannot stand in for a whole edge.
        return known_mean(np.minimum((outside - inside) / (outside + 1), 0.5), 1 / 3)

    contrasts = np.nan_to_num([edge_contrast(radius_mm) for radius_mm in _DISC_RADII_MM]).max(axis=0)
    if contrasts.max() < _LEAST_DISC_CONTRAST:
        return None
    # A sharp edge fits equally well from several centres.
    is_near = np.abs(centres_mm - centres_mm[contrasts.argmax()]) < 0.5
    return complex(centres_mm[is_near & (contrasts >= 0.97 * contrasts.max())].mean())
