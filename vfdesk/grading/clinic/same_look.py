"""Gives a round's tests and estimates the same look, so that graders cannot tell which is which."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vfdesk.exams.grading.design import CaseFields, generator
from vfdesk.exams.grading.masked import CEILINGS_DB, MaskedField, Protocol, masked
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.perimetry.grids import Floats, Grid

MIN_LENDERS = 5  # patients; with fewer, the same few textures would recur in every estimate
SMOOTHING = 0.3  # the Gaussian's SD, as a share of the grid's reach: about 8° on G and 24-2

# What counts against a test as a lender, in dB of difference from the estimate's mean.
_REUSE_COST_DB, _CHANCE_DB = 0.25, 0.25
_LEEWAY_DB = 1.0  # by which a picture's share of the estimate's shape may miss, as a root mean square
# Estimates crowd at the usual means, which shows beside a test. In pairs their means vary by this SD.
_PAIRED_DRIFT_DB = 1.0
_UNSEEN_DB = -3.0  # under the floor, so that a small shift leaves a lender's blind points blind


@dataclass(frozen=True, slots=True)
class Lender:
    """A real test, whose noise another patient's estimate can be given."""

    patient_id: str
    db: Floats  # off the blind spot


def feasible(wanted: Presentation, lenders: Sequence[Lender]) -> Presentation:
    too_few = len({lender.patient_id for lender in lenders}) < MIN_LENDERS
    return Presentation.PLAIN if wanted is Presentation.NOISE and too_few else wanted


def presentation_note(presentation: Presentation) -> str:
    """For whoever sets the round up, who may have asked for noise and not got it."""
    if presentation is Presentation.NOISE:
        return f"{presentation.in_words}."
    return (
        f"{presentation.in_words}: graders can tell them apart. A test's noise masks better, "
        f"and needs {MIN_LENDERS} patients in the round."
    )


def with_same_look(
    cases: Sequence[CaseFields],
    estimates: Collection[int],
    presentation: Presentation,
    protocol: Protocol,
    lenders: Sequence[Lender],
    seed: int,
) -> list[CaseFields]:
    """`estimates` are the sources that are estimates. Any other field is a test, and is treated as one."""
    if presentation is Presentation.PLAIN:
        return list(cases)
    ceiling_db, shown = CEILINGS_DB[protocol.decibels], [list(case.fields) for case in cases]
    places = [(n, source) for n, case in enumerate(cases) for source in range(len(case.fields))]
    lent: list[dict[int, str]] = [{} for _ in cases]
    if presentation is Presentation.SMOOTH:
        weights = smoothing_weights(protocol.grid, SMOOTHING)
        for n, source in places:
            field = shown[n][source]
            shown[n][source] = _with_mean(weights @ field, float(np.mean(field)), ceiling_db)
    else:
        random = generator(seed, "noise")
        in_view = {field for case in cases for s, field in enumerate(case.fields) if s not in estimates}
        noise = _Noise(lenders, in_view, ceiling_db, random)
        # In random order, or the first model would have the pick of the lenders.
        for n, source in (places[i] for i in random.permutation(len(places))):
            if source in estimates:
                drift_db = random.normal(0, _PAIRED_DRIFT_DB) if protocol.is_paired else 0.0
                shown[n][source], lent[n][source] = noise.added_to(
                    shown[n][source], cases[n].case.patient_id, drift_db
                )
    return [
        replace(case, fields=tuple(fields), true_fields=case.fields, lenders=whose)
        for case, fields, whose in zip(cases, shown, lent, strict=True)
    ]


def smoothing_weights(grid: Grid, strength: float) -> Floats:
    """Row by row, the weights of a point's neighbours. None crosses the midline, so a nasal step stays."""
    xy_deg = grid.xy_deg[~grid.blind_spot]
    distances = np.linalg.norm(xy_deg[:, None] - xy_deg, axis=2) / (strength * np.abs(xy_deg).max())
    side = np.sign(xy_deg[:, 1])
    weights = np.exp(-(distances**2) / 2) * (np.outer(side, side) >= 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _with_mean(values_db: Floats, mean_db: float, ceiling_db: int) -> MaskedField:
    """Shifts the values so that they have this mean after they are rounded and clipped."""
    # Each point rises by 1 dB at each of its own thresholds, so the lowest thresholds are those passed.
    thresholds = np.arange(ceiling_db) - values_db[:, None]
    passed = thresholds.argsort(axis=None, kind="stable")[: max(round(mean_db * len(values_db)), 0)]
    return tuple(np.bincount(passed // ceiling_db, minlength=len(values_db)).tolist())


class _Noise:
    """Takes a test that is like the estimate, and gives it the estimate's mean and shape of loss.

    Noise drawn point by point is not enough: a test's defects are also deeper and steeper than an estimate's.
    """

    def __init__(
        self,
        lenders: Sequence[Lender],
        in_view: Collection[MaskedField],
        ceiling_db: int,
        random: np.random.Generator,
    ) -> None:
        self._ceiling_db, self._random = ceiling_db, random
        self._patients = np.array([lender.patient_id for lender in lenders])
        self._db = np.array([lender.db for lender in lenders])
        clipped_db = self._db.clip(0, ceiling_db)
        self._means_db = clipped_db.mean(axis=1)
        self._shapes_db = clipped_db - self._means_db[:, None]
        self._uses = np.array([masked(db, ceiling_db) in in_view for db in self._db], dtype=float)

    def added_to(self, estimate: MaskedField, patient_id: str, drift_db: float) -> tuple[MaskedField, str]:
        """The picture, and the patient whose test it is made from."""
        others, mean_db = self._patients != patient_id, float(np.mean(estimate)) + drift_db
        hill_db = self._shapes_db[others].mean(axis=0)
        shape_db = np.array(estimate) - np.mean(estimate) - hill_db
        depth_db = max(float(np.sqrt(np.mean(shape_db**2))), 1e-6)
        unit_shape = shape_db / depth_db
        # How much of the estimate's shape each test lacks. True tests do not have it exactly either.
        lacking_db = depth_db - (self._shapes_db - hill_db) @ unit_shape / len(estimate)
        lacking_db -= lacking_db.clip(-_LEEWAY_DB, _LEEWAY_DB)
        costs_db = (
            abs(self._means_db - mean_db)
            + abs(lacking_db)
            + _REUSE_COST_DB * self._uses
            + _CHANCE_DB * self._random.random(len(lacking_db))
        )
        chosen = np.where(others, costs_db, np.inf).argmin()
        self._uses[chosen] += 1
        lent_db = np.where(self._db[chosen] > 0, self._db[chosen], _UNSEEN_DB)
        ties_db = self._random.uniform(
            -0.05, 0.05, len(estimate)
        )  # or the first points would take each shift
        shown_db = lent_db + lacking_db[chosen] * unit_shape + ties_db
        return _with_mean(shown_db, mean_db, self._ceiling_db), str(self._patients[chosen])
