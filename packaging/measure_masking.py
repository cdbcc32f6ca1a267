"""Measures each presentation of a round, for docs/evidence/grading.md: `measure_masking.py DATA_FOLDER`.

Each fold's pictures are made from that fold's patients alone, and judged by classifiers from the other folds.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from vfdesk.clinic.analysis import analyse_tests
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.grading.design import CaseFields, make_items
from vfdesk.exams.grading.keys import Case
from vfdesk.exams.grading.masked import CEILINGS_DB, Protocol, masked
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.grading.scales import PAIRED, VORONOI
from vfdesk.exams.identity import Eye
from vfdesk.grading.clinic.candidates import gather_pool
from vfdesk.grading.clinic.masking_check import check_pictures, look_features
from vfdesk.grading.clinic.same_look import Lender, with_same_look
from vfdesk.grading.clinic.statistics import Statistic
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, Flags, Floats, Grid
from vfdesk.subjects.photo.training import grape

UWHVF_PATIENTS = 600  # the noise's constants were chosen on the patients after these
SEED, SMALL_ROUNDS, SMALL_PATIENTS = 1, 20, 20
DARK_DB, DARK_SHARES = 10, (0.03, 0.25, 0.5, 0.75)  # the Voronoi grades, as a rule
CLASSIFIERS = {
    "logistic": (make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500)), "predict_proba"),
    "kernel": (make_pipeline(StandardScaler(), SVC()), "decision_function"),
    "boosting": (
        HistGradientBoostingClassifier(max_depth=4, max_bins=32, max_features=0.3, random_state=0),
        "predict_proba",
    ),
    "forest": (ExtraTreesClassifier(min_samples_leaf=3, random_state=0), "predict_proba"),
}


class Way(NamedTuple):
    presentation: Presentation
    paired: bool = False


WAYS = (*map(Way, reversed(Presentation)), Way(Presentation.NOISE, paired=True))


@dataclass(frozen=True)
class Pairs:
    """Tests with their held-out estimates. `db` is by case, then test or estimate, then point."""

    name: str
    grid: Grid
    rows: pd.DataFrame  # patient, fold, age
    db: Floats


def grape_pairs(table: Path, model: str, library: Library) -> Pairs:
    bundle = find_bundle(model)
    held_out, rows, db = HeldOut(bundle), [], []
    for candidate in gather_pool(library, [bundle], table).candidates:
        if answer := held_out.answer(example := candidate.examples[0]):
            rows.append((example.patient, example.fold, example.history.age_years))
            db.append((candidate.field.counted_db, answer["db"]))
    return Pairs(
        f"GRAPE, {model}", GRID_G, pd.DataFrame(rows, columns=["patient", "fold", "age"]), np.array(db)
    )


def uwhvf_pairs(table: Path) -> Pairs:
    """No released model estimates a 24-2, so a regression on the eye's previous test stands in for one."""
    eyes = [eye for _, eye in pd.read_csv(table).groupby(["id", "eye"]) if len(eye) > 1]
    eyes = list({eye["id"].iloc[0]: eye for eye in eyes}.values())[:UWHVF_PATIENTS]
    eyes = [eye for eye in eyes if eye.age.iloc[1] >= 18]  # children have no normal values
    rows = pd.DataFrame([eye.iloc[1] for eye in eyes]).rename(columns={"id": "patient"}).reset_index()
    db = np.array([eye.loc[:, "p1":"p54"].to_numpy(float)[[1, 0]] for eye in eyes])
    db = db[..., ~GRID_24_2.blind_spot].clip(0)
    db[:, 1] = cross_val_predict(Ridge(2e4), db[:, 1], db[:, 0], cv=PredefinedSplit(rows.fold))
    return Pairs("UWHVF, a regression", GRID_24_2, rows.astype({"patient": str}), db)


def one_round(pairs: Pairs, chosen: Flags, way: Way, seed: int = SEED) -> list[CaseFields]:
    scale, patients, places = pairs.grid.usual_scale, pairs.rows.patient, np.flatnonzero(chosen).tolist()
    fields = {n: tuple(masked(db, CEILINGS_DB[scale]) for db in pairs.db[n]) for n in places}
    cases = [CaseFields(Case(n, patients[n], None, Eye.RIGHT, None), fields[n]) for n in places]
    lenders = [Lender(patients[n], pairs.db[n, 0]) for n in places]
    protocol = Protocol(PAIRED if way.paired else VORONOI, pairs.grid.name, scale)
    return with_same_look(cases, [1], way.presentation, protocol, lenders, seed)


def shown_db(pairs: Pairs, way: Way) -> Floats:
    db = np.empty_like(pairs.db)
    for fold in set(pairs.rows.fold):
        own = (pairs.rows.fold == fold).to_numpy()
        db[own] = [case.fields for case in one_round(pairs, own, way)]
    return db


def best_auc(pairs: Pairs, db: Floats, paired: bool) -> tuple[object, ...]:
    """The AUC, its interval and the classifier. A pair is scored with the estimate on either side."""
    fields_db, kinds = db.reshape(-1, db.shape[-1]), np.tile([False, True], len(db))
    features = np.hstack([look_features(fields_db, pairs.grid), fields_db])
    folds, found = pairs.rows.fold.to_numpy().repeat(2), []
    bootstrap = PatientBootstrap(pairs.rows.patient.repeat(2).tolist())
    for name, (classifier, method) in CLASSIFIERS.items():
        scores = cross_val_predict(classifier, features, kinds, cv=PredefinedSplit(folds), method=method)
        scores = scores.reshape(len(db), 2, -1)[..., -1]
        scores = scores - scores[:, ::-1] if paired else scores
        found.append((*bootstrap.entry("auc", bootstrap.auc(scores.ravel(), kinds)).values(), name))
    return max(found)


def by_rule(pairs: Pairs, db: Floats) -> tuple[Floats, Floats, Floats]:
    """Each field's stage, its grade by dark area, and its total deviation less its mean."""
    grid = pairs.grid
    fields = (Field.from_values(grid, grid.with_blind_spot(each.clip(0))) for pair in db for each in pair)
    tests = [FieldTest(grid, field.scale, field) for field in fields]
    analysed = analyse_tests(tests, (), None, pairs.rows.age.repeat(2).tolist())
    analyses = [each.analysis for each in analysed if each.analysis]
    stages = np.array([each.stage.name for each in analyses if each.stage]).reshape(-1, 2)
    td_db = np.array([each.td_db[~grid.blind_spot] for each in analyses]).reshape(db.shape)
    areas = np.digitize((td_db <= -DARK_DB).mean(axis=2), DARK_SHARES)
    return stages, areas, td_db - td_db.mean(axis=2, keepdims=True)


def own_check(pairs: Pairs, chosen: Flags, way: Way, seed: int = SEED) -> Statistic:
    items = make_items(one_round(pairs, chosen, way, seed), way.paired, 0, seed)
    return check_pictures(items, 1, pairs.grid).auc or Statistic()


def small_round(pairs: Pairs, seed: int) -> Flags:
    """One field of each of a few patients, with no other tests to lend noise."""
    rows = pairs.rows.sample(frac=1, random_state=seed).drop_duplicates("patient").head(SMALL_PATIENTS)
    return pairs.rows.index.isin(rows.index)


def measure(pairs: Pairs) -> None:
    print(f"{pairs.name}: {len(pairs.db)} cases of {pairs.rows.patient.nunique()} patients")
    true = by_rule(pairs, pairs.db)
    for way in WAYS:
        db = shown_db(pairs, way)
        *grades, shapes_db = by_rule(pairs, db)
        print(f"  {way.presentation}{', in pairs' * way.paired}: AUC", *best_auc(pairs, db, way.paired))
        for name, own, before in zip(("stage", "dark area"), grades, true, strict=False):
            (tests, estimates), same = (own != before).mean(axis=0), np.mean(own[:, 0] == own[:, 1])
            print(
                f"    {name} changes in {tests:.1%} of tests, {estimates:.1%} of estimates; same {same:.1%}"
            )
        alike = np.corrcoef(shapes_db[:, 0].ravel(), shapes_db[:, 1].ravel())[0, 1]
        print(f"    the shapes of test and estimate correlate by {alike:.2f}")
        print("    a round's own check:", own_check(pairs, np.full(len(db), True), way))
        small = [own_check(pairs, small_round(pairs, seed), way, seed).value for seed in range(SMALL_ROUNDS)]
        spread = np.quantile(np.array(small, dtype=float), [0, 0.5, 1]).round(2)
        print(f"    with {SMALL_PATIENTS} patients, least, median and most:", spread)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, Library(Path(folder, "library")) as library:
        grape.write_tables(data / "grape", Path(folder))
        for table, model in (("cohort.csv", "ensemble"), ("rnfl.csv", "rnfl")):
            measure(grape_pairs(Path(folder, table), model, library))
    measure(uwhvf_pairs(data / "uwhvf" / "fields.csv"))
