"""Finds a field's maps of numbers on a page, at any place and size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vfdesk.formats.pdf.words import PdfPage, Word
from vfdesk.perimetry.grids import Floats, Grid

Place = tuple[float, float]  # degrees, as the patient sees them

_LEAST_FOUND = 0.9  # a map that is laid one row or column off finds fewer
_REACH_STEPS = 0.35
_ASPECTS = (1.0, 0.85, 1.2)
_MOST_NUMBERS = 600


@dataclass(frozen=True, slots=True, eq=False)
class NumberMap:
    texts: dict[Place, str]
    x: float  # of fixation, on the page
    y: float
    step: float  # between rows


def number_maps(page: PdfPage, grid: Grid) -> list[NumberMap]:
    """The maps that have this pattern's shape, in either eye, from the top down."""
    numbers = _numbers(page)
    if not len(grid) // 2 < len(numbers) <= _MOST_NUMBERS:
        return []
    step_deg = float(np.diff(np.unique(grid.xy_deg[:, 1])).min())
    counted = {(x, y) for x, y in grid.xy_deg[~grid.blind_spot].tolist()}
    core = np.array([(x, -y) for x, y in grid.xy_deg.tolist() if {(x, y), (-x, y)} <= counted]) / step_deg
    lattice = np.mgrid[-4.5:5, -4.5:5].reshape(2, -1).T
    centres = np.array([(each.x, each.y) for each in numbers])
    fits = [_fitted(core, centres, *start) for start in _starts(numbers, core[0])]
    maps: list[NumberMap] = []
    for found, origin, steps in sorted(fits, key=lambda fit: -fit[0]):
        is_new = all(np.hypot(*(origin - (each.x, each.y))) > 6 * each.step for each in maps)
        if found >= _LEAST_FOUND and is_new:
            nearest, is_near = _matches(lattice, centres, origin, steps)
            places = (lattice[is_near] * (step_deg, -step_deg)).tolist()
            texts = {(x, y): numbers[i].text for (x, y), i in zip(places, nearest[is_near], strict=True)}
            maps.append(NumberMap(texts, origin[0], origin[1], steps[1]))
    return sorted(maps, key=lambda each: each.y)


def _numbers(page: PdfPage) -> list[Word]:
    """Whole numbers. A sign that stands apart, as in "< 0", joins its number."""
    signs = [word for word in page.words if word.text in ("<", "-")][:_MOST_NUMBERS]
    numbers = [word for word in page.words if re.fullmatch(r"<0|-?[0-9]{1,2}", word.text)]
    for place, word in enumerate(numbers[:_MOST_NUMBERS]):
        sign = next((each for each in signs if each.is_continued_by(word)), None)
        if sign and re.fullmatch(r"<0|-[0-9]+", text := sign.text + word.text):
            numbers[place] = word._replace(text=text, left=sign.left)
    return numbers


def _starts(numbers: list[Word], first: Floats) -> Iterator[tuple[Floats, Floats]]:
    """An origin and steps for each number that could be a map's first: it starts a row, over another."""
    for word in numbers:
        under = [
            down
            for each in numbers
            if (down := each.y - word.y) > word.height / 2 and abs(each.x - word.x) < 0.45 * down
        ]
        step = min(under, default=0)
        before = (each for each in numbers if each.is_level_with(word) and 0 < word.x - each.x < 1.6 * step)
        if step and not any(before):
            for aspect in _ASPECTS:
                steps = np.array([step * aspect, step])
                yield np.array([word.x, word.y]) - first * steps, steps


def _fitted(cells: Floats, centres: Floats, origin: Floats, steps: Floats) -> tuple[float, Floats, Floats]:
    """The share of the cells that hold a number, once origin and steps are fitted to those that do."""
    for _ in range(3):
        nearest, is_near = _matches(cells, centres, origin, steps)
        if is_near.mean() < 1 / 3:
            return 0, origin, steps
        lines = [np.polyfit(cells[is_near, axis], centres[nearest[is_near], axis], 1) for axis in (0, 1)]
        steps, origin = np.transpose(lines)
    return _matches(cells, centres, origin, steps)[1].mean(), origin, steps


def _matches(cells: Floats, centres: Floats, origin: Floats, steps: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's nearest number, and whether that lies in the cell."""
    gaps = np.abs((centres - origin) / steps - cells[:, None]).max(axis=2)
    return gaps.argmin(axis=1), gaps.min(axis=1) <= _REACH_STEPS
