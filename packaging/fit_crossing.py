"""Fits the constants of `perimetry/crossing.py`, and measures them: `fit_crossing.py UWHVF_FOLDER`.

Three folds of the patients fit the covariance. In the other two, points are left out and recovered.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats, Scale
from vfdesk.perimetry.norms import shipped_norms
from vfdesk.perimetry.scale_conversion import FITTED, Covariance, kriging

XY_DEG = GRID_24_2.xy_deg[~GRID_24_2.blind_spot]
SAME_HALF = XY_DEG[:, 1, None] * XY_DEG[:, 1] > 0


def deviations_db(table: pd.DataFrame) -> Floats:
    norms = shipped_norms(GRID_24_2, Scale.HUMPHREY)
    assert norms
    values_db = table.filter(regex=r"^p\d+$").to_numpy().clip(0) - norms.normal_db(table.age.to_numpy())
    return values_db[:, ~GRID_24_2.blind_spot]


def fitted(td_db: Floats) -> Covariance:
    """To half the mean squared difference of each pair of points in one hemifield."""
    pairs = SAME_HALF & ~np.eye(len(XY_DEG), dtype=bool)
    seen = np.array([((td_db - td_db[:, [point]]) ** 2).mean(axis=0) / 2 for point in range(len(XY_DEG))])

    def misfit(values: Floats) -> Floats:
        covariance = Covariance(*values)
        expected = covariance.noise_db2 + covariance.local_db2 - covariance.between(XY_DEG, XY_DEG)
        return (expected / seen.clip(1) - 1)[pairs]

    return Covariance(*least_squares(misfit, [30, 5, 40, 90], bounds=(0.1, 1000)).x.round(1).tolist())


def recover(td_db: Floats, name: str, hidden_sets: list[Flags]) -> None:
    errors: dict[str, list[Floats]] = {"crossing": [], "neighbours' mean": [], "nearest point": []}
    for hidden in hidden_sets:
        distances = np.linalg.norm(XY_DEG[hidden][:, None] - XY_DEG[~hidden], axis=2)
        distances[~SAME_HALF[hidden][:, ~hidden]] = np.inf
        near = distances <= distances.min(axis=1, keepdims=True) + 0.1
        nearest = np.eye(distances.shape[1])[distances.argmin(axis=1)]
        each = (kriging(XY_DEG[~hidden], XY_DEG[hidden])[0], near / near.sum(axis=1, keepdims=True), nearest)
        for found, weights in zip(errors.values(), each, strict=True):
            found.append(td_db[:, ~hidden] @ weights.T - td_db[:, hidden])
    print(name, {key: round(float(np.abs(np.hstack(found)).mean()), 2) for key, found in errors.items()})
    if len(hidden_sets) == 2:
        print("  the error of their mean has an SD of", np.std([e.mean(axis=1) for e in errors["crossing"]]))


if __name__ == "__main__":
    fields = pd.read_csv(Path(sys.argv[1], "fields.csv"))
    print("fitted", fitted(deviations_db(fields[fields.fold < 3])), "\nin use", FITTED)
    unseen = fields[fields.fold >= 3]
    print(len(unseen), "fields of", unseen.id.nunique(), "other patients; mean absolute error in dB")
    chequered = XY_DEG.sum(axis=1) % 12 == 0
    recover(deviations_db(unseen), "one point left out", list(np.eye(len(XY_DEG), dtype=bool)))
    recover(deviations_db(unseen), "every second point left out", [chequered, ~chequered])
