"""Falls of sensitivity that are larger than a stable eye's, in the whole field or any part of it.

They are judged on sensitivities. So they need no normal values, see diffuse loss, and work in eyes that are
too advanced for a pattern deviation.
"""

import json
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from vfdesk.paths import RESOURCES
from vfdesk.perimetry.grids import Flags, Floats, Grid, Scale
from vfdesk.perimetry.norms import analysed_points
from vfdesk.phrases import phrase

FALL_LIMITS_FILE = RESOURCES / "norms" / "falls.json"
NOISE_KNOTS_DB = np.arange(0.0, 35.0, 2.0)
NEAR_DEG = 8.0  # the distance over which the errors of two points go together
SEEING_DB = 10.0  # a point below this has little left to lose
_AGEING_DB_PER_YEAR = 0.07
_PATCH_POINTS = 5
_DROP_REFERENCE_TESTS = 3
_LEAST_SEEING_POINTS = 3
# Smaller falls raise no alert however steady the eye: stable eyes vary more over years than over weeks.
_LEAST_FALL_DB = {"whole": 2.0, "half": 3.0, "quarter": 4.0, "patch": 6.0}
_DROP_FACTOR = 2.0  # a fall that was seen only once must be this much larger


@dataclass(frozen=True, slots=True, eq=False)
class FallLimits:
    """How much stable eyes vary. Limits are in SDs of a part's mean: for wide parts, then for patches."""

    source: str
    noise_db: Floats  # the SD of one point in one test, at each of `NOISE_KNOTS_DB`
    shared: float  # the correlation of any two points' errors
    near: float  # what closeness adds to that correlation
    confirmed: tuple[float, float]
    drop: tuple[float, float]


@cache
def shipped_fall_limits() -> FallLimits:
    kept = json.loads(FALL_LIMITS_FILE.read_bytes())
    limits = tuple(kept["confirmed"]), tuple(kept["drop"])
    return FallLimits(kept["source"], np.array(kept["noise_db"]), kept["shared"], kept["near"], *limits)


@dataclass(frozen=True, slots=True, eq=False)
class FieldParts:
    """The whole field, its halves and quarters, and a patch round each point. Wider ones come first."""

    names: tuple[str, ...]
    members: Flags  # parts × points
    least_fall_db: Floats
    is_patch: Flags


@cache
def field_parts_of(grid: Grid, scale: Scale) -> FieldParts:
    x, y = grid.xy_deg.T
    used = analysed_points(grid, scale)
    halves, sides = {"upper": y > 0, "lower": y < 0}, {"nasal": x < 0, "temporal": x > 0}
    parts = [("whole", "the whole field", used)]
    parts += [("half", phrase("the {} half", half), used & inside) for half, inside in halves.items()]
    parts += [
        ("quarter", phrase("the {} {} quarter", half, side), used & halves[half] & sides[side])
        for half in halves
        for side in sides
    ]
    for place in np.flatnonzero(used & (y != 0)):
        distance_deg = np.where(used & (y * y[place] > 0), np.hypot(x - x[place], y - y[place]), np.inf)
        patch = np.isin(np.arange(len(grid)), np.argsort(distance_deg, kind="stable")[:_PATCH_POINTS])
        parts.append(("patch", _patch_name(x[patch].mean(), y[patch].mean()), patch))
    sizes, names, members = zip(*parts, strict=True)
    return FieldParts(
        names, np.array(members), np.array([_LEAST_FALL_DB[s] for s in sizes]), np.array(sizes) == "patch"
    )


def _patch_name(x_deg: float, y_deg: float) -> str:
    if np.hypot(x_deg, y_deg) < 7:
        return phrase("a patch just {} fixation", "above" if y_deg > 0 else "below")
    return phrase(
        "a patch of the {} {} field", "upper" if y_deg > 0 else "lower", "temporal" if x_deg > 0 else "nasal"
    )


@dataclass(frozen=True, slots=True)
class Fall:
    part: str
    fall_db: float  # the part's mean fall beyond ageing; with two tests, the smaller one
    whole_db: float | None  # the whole field's fall, unless the part is the whole field
    reference: range  # the tests that it is measured from


@dataclass(frozen=True, slots=True, eq=False)
class FallComparison:
    """Later tests compared with one or more references. Arrays are references × parts."""

    references: list[range]
    fall_db: Floats
    deviations: Floats  # the fall in standard deviations
    seeing_points: Floats
    points: Floats


class FallFinder:
    """Finds falls in one eye's tests of one kind. `values_db` is tests × points, oldest first.

    A point that was not seen counts as 0 dB.
    """

    def __init__(
        self, grid: Grid, scale: Scale, years: Floats, values_db: Floats, limits: FallLimits
    ) -> None:
        self._parts, self._limits = field_parts_of(grid, scale), limits
        self._years, self._values_db = years, values_db
        self._correlation = _correlation(grid, limits.shared, limits.near)

    def confirmed(self, last: int) -> Fall | None:
        """Finds a fall of that test and the one before it, from the first two tests, or three, and so on."""
        return self._best(self.compare_two_tests(last), self._limits.confirmed, 1.0) if last >= 3 else None

    def drop(self, test: int, still_at: int | None = None) -> Fall | None:
        """Finds a fall of that test from the few before it. Test `still_at`, if given, must show it too."""
        return (
            self._best(self.compare_one_test(test, still_at), self._limits.drop, _DROP_FACTOR)
            if test >= 2
            else None
        )

    def compare_two_tests(self, last: int) -> FallComparison:
        return self._compare([range(count) for count in range(2, last)], [last - 1, last])

    def compare_one_test(self, test: int, still_at: int | None = None) -> FallComparison:
        reference = range(max(test - _DROP_REFERENCE_TESTS, 0), test)
        return self._compare([reference], [test] if still_at is None else [test, still_at])

    def _compare(self, references: list[range], later: list[int]) -> FallComparison:
        weights = np.array([[test in each for test in range(len(self._years))] for each in references], float)
        counts = weights.sum(axis=1, keepdims=True)
        untested = np.isnan(self._values_db)
        known = ((weights @ untested) == 0) & ~untested[later].any(axis=0)
        values_db = np.nan_to_num(self._values_db)
        before_db = weights @ values_db / counts
        seeing = known & (before_db >= SEEING_DB)
        members = self._parts.members & known[:, None]
        points = np.maximum(members.sum(axis=2), 1)
        shares = members / points[..., None]
        gap_years = self._years[later][:, None, None] - (weights @ self._years)[:, None] / counts
        lost_db = before_db - values_db[later][:, None] - _AGEING_DB_PER_YEAR * gap_years * seeing
        fall_db = np.einsum("krp,tkp->tkr", shares, lost_db).min(axis=0)
        spread = shares * np.interp(before_db, NOISE_KNOTS_DB, self._limits.noise_db)[:, None]
        variance = (spread @ self._correlation * spread).sum(axis=2) * (1 + 1 / counts)
        deviations = fall_db / np.sqrt(np.maximum(variance, 1e-9))
        return FallComparison(
            references, fall_db, deviations, (members & seeing[:, None]).sum(axis=2), points
        )

    def _best(self, found: FallComparison, limits: tuple[float, float], factor: float) -> Fall | None:
        """Picks the clearest wide part that passes its limit or, failing that, the clearest patch."""
        parts = self._parts
        least_db = factor * parts.least_fall_db * found.seeing_points / found.points
        passes = (found.fall_db >= least_db) & (found.seeing_points >= _LEAST_SEEING_POINTS)
        passes &= found.deviations >= np.where(parts.is_patch, limits[1], limits[0])
        if not passes.any():
            return None
        if (wide := passes & ~parts.is_patch).any():
            passes = wide
        reference, part = at = np.unravel_index(np.where(passes, found.deviations, 0).argmax(), passes.shape)
        return Fall(
            parts.names[part],
            float(found.fall_db[at]),
            float(found.fall_db[reference, 0]) if part else None,
            found.references[reference],
        )


def closeness(grid: Grid) -> Floats:
    return np.exp(-np.linalg.norm(grid.xy_deg[:, None] - grid.xy_deg, axis=2) / NEAR_DEG)


@lru_cache(maxsize=16)
def _correlation(grid: Grid, shared: float, near: float) -> Floats:
    """Gives the correlation of the points' errors. A denser grid, such as the 10-2, gets wider limits."""
    correlation = shared + near * closeness(grid)
    np.fill_diagonal(correlation, 1)
    return correlation
