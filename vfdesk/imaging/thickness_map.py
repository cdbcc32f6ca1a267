"""A layer's thickness over the fundus, upright and unmirrored as a photograph shows it.

A position is a complex number of millimetres: its real part to the right, its imaginary part down.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

Plane = NDArray[np.float64]
Positions = NDArray[np.complex128]

WIDEST_GAP_MM = 0.26  # between samples: a stimulus covers half of that, and the foveal pit a few times it
WIDEST_MM = 25.0
_RESAMPLED_MM = 0.025
_OFF_LINE_MM = 0.05


@dataclass(frozen=True, slots=True, eq=False)
class ThicknessMap:
    um: Plane  # NaN where nothing was measured
    first_mm: complex  # the middle of the top left pixel
    step_mm: tuple[float, float]  # in x and y

    @property
    def positions_mm(self) -> Positions:
        rows, columns = np.indices(self.um.shape)
        return np.asarray(self.first_mm + columns * self.step_mm[0] + 1j * rows * self.step_mm[1])

    @property
    def corners_mm(self) -> tuple[complex, complex]:
        """The top left and bottom right corners, at the pixels' outer edges."""
        (rows, columns), (across_mm, down_mm) = self.um.shape, self.step_mm
        start = self.first_mm - complex(across_mm, down_mm) / 2
        return start, start + complex(columns * across_mm, rows * down_mm)

    def at(self, positions_mm: Positions) -> Plane:
        offsets_mm = positions_mm - self.first_mm
        return bilinear(self.um, offsets_mm.imag / self.step_mm[1], offsets_mm.real / self.step_mm[0])


def bilinear(plane: Plane, rows: Plane, columns: Plane) -> Plane:
    """Interpolates a plane. Gives NaN outside it and next to any NaN, so a gap is never bridged."""
    height, width = plane.shape
    inside = (rows >= 0) & (rows <= height - 1) & (columns >= 0) & (columns <= width - 1)
    top = np.clip(rows, 0, height - 2).astype(np.intp)
    left = np.clip(columns, 0, width - 2).astype(np.intp)
    down, across = rows - top, columns - left
    upper, lower = (plane[row, left] * (1 - across) + plane[row, left + 1] * across for row in (top, top + 1))
    return np.where(inside, upper * (1 - down) + lower * down, np.nan)


def raster_map(um: Plane, paths_mm: Plane) -> ThicknessMap:
    """Resamples thicknesses, B-scans × A-scans, to a map. Any order, direction and slant will do."""
    places_mm = paths_mm[..., 0] + 1j * paths_mm[..., 1]
    chord_mm = places_mm[0, -1] - places_mm[0, 0]
    heading = np.exp(1j * np.angle(chord_mm))
    turned_mm = places_mm / heading  # the B-scans now run left to right
    order = turned_mm.imag.mean(axis=1).argsort()
    along_mm, across_mm = turned_mm.real.mean(axis=0), turned_mm.imag.mean(axis=1)[order]
    strays_mm = np.abs(turned_mm[order] - (along_mm + 1j * across_mm[:, None]))
    remedy = "Scan the macula as a raster, such as the posterior pole scan"
    if strays_mm.max() > _OFF_LINE_MM or (np.diff(across_mm) <= 0).any() or (np.diff(along_mm) <= 0).any():
        raise RefusalError("The volume's B-scans are not parallel lines", remedy)
    if (gap_mm := np.diff(across_mm).max()) > WIDEST_GAP_MM:
        raise RefusalError(
            phrase("The B-scans lie {:.2f} mm apart, and the limit is {}", gap_mm, WIDEST_GAP_MM), remedy
        )
    if (span_mm := max(np.ptp(places_mm.real), np.ptp(places_mm.imag))) > WIDEST_MM:
        raise RefusalError(
            phrase("The volume is {:.0f} mm wide, and the limit is {:g}", span_mm, WIDEST_MM), remedy
        )
    shape = [int(np.ptp(side) / _RESAMPLED_MM) + 2 for side in (places_mm.imag, places_mm.real)]
    first_mm = complex(places_mm.real.min(), places_mm.imag.min())
    empty = ThicknessMap(np.empty(shape), first_mm, (_RESAMPLED_MM, _RESAMPLED_MM))
    wanted_mm = empty.positions_mm / heading
    rows = np.interp(wanted_mm.imag, across_mm, np.arange(len(across_mm)), -1, -1)
    columns = np.interp(wanted_mm.real, along_mm, np.arange(len(along_mm)), -1, -1)
    return ThicknessMap(bilinear(um[order], rows, columns), first_mm, empty.step_mm)
