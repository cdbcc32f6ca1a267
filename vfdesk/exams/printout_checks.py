"""Checks a printout's numbers against each other, to show one that was misread or mistyped."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.printout import Thicknesses
from vfdesk.exams.wording import number
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Flags, Floats, Grid
from vfdesk.phrases import joined, phrase

_OFF_THE_HILL_DB = 3.0  # two rounded numbers, and the true normal values' own bumps
_ROUNDING_DB = 1.5
_MEAN_NORMAL_DB = (24.0, 38.0)  # of any age, pattern and size


@dataclass(frozen=True, slots=True, eq=False)
class Disagreement:
    text: str
    points: Flags | None = None  # in the grid's order


def disagreements(values: FieldTest | Thicknesses) -> list[Disagreement]:
    if isinstance(values, Thicknesses):
        return list(_of_thicknesses(values))
    assert values.field
    return list(_of_field(values.field, values.device_figures or DeviceFigures()))


def _of_thicknesses(values: Thicknesses) -> Iterator[Disagreement]:
    if values.missing:
        yield Disagreement(phrase("There is no value for {}.", joined(", ", values.missing)))
        return
    try:
        values.measured().check_consistent()
    except RefusalError as refusal:
        yield Disagreement(phrase("{}.", refusal.cause))


def _of_field(field: Field, figures: DeviceFigures) -> Iterator[Disagreement]:
    total_db, pattern_db = figures.total_deviation_db, figures.pattern_deviation_db
    maps = [each for each in (field.db, total_db, pattern_db) if each is not None]
    if (empty := np.isnan(maps).any(axis=0) & ~field.grid.blind_spot).any():
        yield Disagreement(phrase("Points without a value: {}.", empty.sum()), empty)
    if empty.mean() > 0.5:
        return
    md_db = figures.mean_deviation_db
    if total_db is None:
        if md_db is not None and not _is_normal(field.mean_sensitivity_db - md_db):
            yield Disagreement(phrase("The thresholds do not fit an MD of {}.", number(md_db, 2, " dB")))
        return
    normal_db = field.index_db - total_db
    if not _is_normal(float(np.nanmedian(normal_db))):
        yield Disagreement("The thresholds do not fit the total deviations at any age.")
    elif (odd := _off_the_hill(field.grid, normal_db)).any():
        yield Disagreement(phrase("Thresholds that do not fit their total deviation: {}.", odd.sum()), odd)
    if pattern_db is not None:
        height_db = total_db - pattern_db
        if (odd := np.abs(height_db - np.nanmedian(height_db)) > _ROUNDING_DB).any():
            yield Disagreement(phrase("Pattern deviations that do not fit the total: {}.", odd.sum()), odd)
    mean_db, slack_db = _mean_deviation_db(field.grid, total_db)
    if md_db is not None and abs(md_db - mean_db) > slack_db:
        said, found = number(md_db, 2, " dB"), number(mean_db, 1, " dB")
        yield Disagreement(phrase("MD is {}, but the total deviations give about {}.", said, found))


def _is_normal(mean_db: float) -> bool:
    return _MEAN_NORMAL_DB[0] <= mean_db <= _MEAN_NORMAL_DB[1]


def _off_the_hill(grid: Grid, normal_db: Floats) -> Flags:
    """A threshold less its deviation is the device's normal value, and those form a smooth hill."""
    x, y = grid.xy_deg.T
    terms = np.column_stack([np.ones(len(grid)), x, y, x * x, y * y, x * y, np.hypot(x, y)])
    kept = np.isfinite(normal_db)
    for _ in range(len(grid) // 4):  # the worst goes first, or it would bend the hill toward itself
        gaps_db = np.abs(normal_db - terms @ np.linalg.lstsq(terms[kept], normal_db[kept])[0])
        if gaps_db[kept].max() <= _OFF_THE_HILL_DB:
            break
        kept[np.where(kept, gaps_db, 0).argmax()] = False
    return gaps_db > _OFF_THE_HILL_DB


def _mean_deviation_db(grid: Grid, total_db: Floats) -> tuple[float, float]:
    """MD, and how far off that may be. The device favours the centre, by weights that are not public."""
    known = np.isfinite(total_db)
    weights = 1 / (1 + (np.hypot(*grid.xy_deg[known].T) / 20) ** 2)
    return float(np.average(total_db[known], weights=weights)), 0.5 + 0.15 * float(total_db[known].std())
