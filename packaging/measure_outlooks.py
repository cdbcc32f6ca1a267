"""Two figures of docs/evidence: the bias after a confirmed fall, and what a trend of estimates finds.

    python packaging/measure_outlooks.py

It needs the tables that `release_models.py` writes to `runs/`. Every answer is that for an unseen patient.
"""

from collections import defaultdict

import numpy as np
from sklearn.metrics import roc_auc_score

from release_models import RUNS
from vfdesk.clinic.cohorts import table_cohort
from vfdesk.clinic.pairing import Pairing
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.perimetry.falls import FallFinder, shipped_fall_limits
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.trends import fit_trend
from vfdesk.subjects.forecast.inference.model import excess_over_confirmed_fall_db
from vfdesk.subjects.forecast.training.cohort import FollowUpExample

WORSENED_DB_PER_YEAR = -0.5


def bias_after_a_fall(model: str, table: str) -> None:
    held_out, examples, errors_db = HeldOut(find_bundle(model)), [], []
    for each in table_cohort(RUNS / table, Pairing("forecast")).examples:
        assert isinstance(each, FollowUpExample) and each.field
        if len(each.earlier) >= 4 and (answer := held_out.answer(each)):
            years = np.array([test.when.axis_years for test in each.earlier])
            db = np.array([test.field.db for test in each.earlier])
            if FallFinder(each.field.grid, each.field.scale, years, db, shipped_fall_limits()).confirmed(
                len(db) - 1
            ):
                examples.append(each)
                ms_db = answer["db"].mean()
                guesses_db = [
                    ms_db,
                    ms_db - excess_over_confirmed_fall_db(each.earlier, ms_db),
                    each.earlier[-1].counted_db.mean(),
                ]
                errors_db.append(np.array(guesses_db) - each.field.counted_db.mean())
    figures: dict[str, Floats] = {}
    for name, own_db in zip(("network", "forecast", "last test"), np.array(errors_db).T, strict=True):
        figures |= {f"{name}, bias": own_db, f"{name}, error": abs(own_db)}
    print(model, len(examples), PatientBootstrap.of(examples).mean_entries(figures))


def trend_of_estimates() -> None:
    held_out, estimated = HeldOut(find_bundle("ensemble")), defaultdict(list)
    for each in table_cohort(RUNS / "grape/cohort.csv", Pairing("field")).examples:
        if (answer := held_out.answer(each)) and each.when and each.field:
            estimated[each.patient, each.eye].append(
                (each.when.axis_years, answer["db"].mean(), each.field.counted_db.mean())
            )
    slopes = []
    for years, estimates_db, tests_db in (np.array(own).T for own in estimated.values() if len(own) >= 3):
        if (of_estimates := fit_trend(years, estimates_db)) and (of_tests := fit_trend(years, tests_db)):
            slopes.append((of_tests.per_year < WORSENED_DB_PER_YEAR, -of_estimates.per_year))
    found, random = np.array(slopes), np.random.default_rng(0)
    aucs = [roc_auc_score(*random.choice(found, len(found)).T) for _ in range(1000)]
    print(
        f"{len(found)} eyes, {found[:, 0].sum():.0f} worsened: AUC {roc_auc_score(*found.T):.2f}",
        np.quantile(aucs, [0.025, 0.975]),
    )


if __name__ == "__main__":
    bias_after_a_fall("forecast-24-2", "uwhvf/fields.csv")
    bias_after_a_fall("forecast-g", "grape/fields.csv")
    trend_of_estimates()
