"""Derives the alerts' limits, and prints the figures of docs/evidence/fields.md.

    python packaging/measure_alerts.py DATA_FOLDER [--write]

The folder holds visualfields/, uwhvf/, grape/ and lei-sfd/. It takes some minutes.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vfdesk.clinic.alerts.care import rnfl_alerts
from vfdesk.clinic.alerts.fields import series_alerts
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.follow_up import Visit, build_series
from vfdesk.clinic.summary import rnfl_rate
from vfdesk.exams.alerts import AlertCode
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.library.records import Source, StoredRnfl
from vfdesk.modelling.training.shipped_norms import RETEST_SOURCE
from vfdesk.perimetry.events import EventAlert, RetestLimits, changes_from_baseline, derive_retest_limits
from vfdesk.perimetry.fall_limits import derive_fall_limits
from vfdesk.perimetry.falls import FALL_LIMITS_FILE, FallFinder, FallLimits, shipped_fall_limits
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G, Floats, Grid, Scale
from vfdesk.perimetry.sectors import sectors

LOSS = {AlertCode.CONFIRMED_LOSS, AlertCode.SUDDEN_DROP, AlertCode.FAST, AlertCode.ACCELERATING}
ORDERS_FOR_LIMITS = 10
ORDERS_FOR_FIGURES = 3
STEP_YEARS = 0.5  # the weekly tests are spread out, so that the alerts of rate can fire too
ADVANCED_MS_DB = 15.0


@dataclass(frozen=True)
class Series:
    patient: str
    eye: Eye
    grid: Grid
    years: Floats
    ages_years: Floats
    db: Floats


def read(table: pd.DataFrame, grid: Grid) -> list[Series]:
    found = []
    for (patient, eye), rows in table.groupby(["id", "eye"]):
        db = rows.filter(regex=r"^p\d+$").to_numpy(float).clip(0)
        years = rows["years"].to_numpy() if "years" in rows else STEP_YEARS * np.arange(len(rows))
        found.append(
            Series(str(patient), Eye(eye), grid, years.astype(float), rows["age"].to_numpy(float), db)
        )
    return found


def visits_of(series: Series) -> list[Visit]:
    scale = series.grid.usual_scale
    tests = [
        FieldTest(series.grid, scale, Field.from_values(series.grid, db), age_years)
        for db, age_years in zip(series.db, series.ages_years, strict=True)
    ]
    pairs = zip(series.years.tolist(), analyse_tests(tests), strict=True)
    return [Visit(key, series.eye, VisitTime(years=years), test) for key, (years, test) in enumerate(pairs)]


def fall_limits(stable: Sequence[Series]) -> FallLimits:
    random = np.random.default_rng(0)
    orders = [random.permutation(each.db) for each in stable for _ in range(ORDERS_FOR_LIMITS)]
    return derive_fall_limits(GRID_24_2, Scale.HUMPHREY, orders, RETEST_SOURCE)


def findings(series: Series, falls: FallLimits, events: RetestLimits) -> Iterator[dict[str, bool]]:
    """What each method says at each follow-up, from the third test on."""
    visits = visits_of(series)
    changes = changes_from_baseline([v.analysed.analysis for v in visits if v.analysed.analysis], events)
    for count in range(3, len(visits) + 1):
        [followed] = build_series(visits[:count])
        judged = tuple(replace(v, change=change) for v, change in zip(followed.visits, changes, strict=False))
        codes = {alert.code for alert in series_alerts(replace(followed, visits=judged), (), falls)}
        change, rate = changes[count - 1], followed.md_rate
        yield {
            "any alert of loss": bool(codes & LOSS),
            "confirmed loss": AlertCode.CONFIRMED_LOSS in codes,
            "event analysis": bool(change and change.alert is not EventAlert.NONE),
            "MD slope": bool(rate and rate.interval_per_year[1] < 0),
        }


def planted_losses_db(trial: int) -> dict[str, Floats]:
    """Tests × points, from the third test on. Trials take turns above and below the midline."""
    tests = np.arange(12)[:, None]
    step, years = tests >= 2, STEP_YEARS * np.maximum(tests - 1, 0)
    side, xy_deg = (1, -1)[trial % 2], GRID_24_2.xy_deg
    patch = np.linalg.norm(xy_deg - (-9, 9 * side), axis=1) <= 6
    arcuate = sectors(GRID_24_2).membership == (1 if side > 0 else 3)
    return {
        "8 dB, one hemifield": 8.0 * step * (xy_deg[:, 1] * side > 0),
        "3 dB, diffuse": 3.0 * step,
        "10 dB, five points": 10.0 * step * patch,
        "1 dB a year, diffuse": 1.0 * years,
        "2 dB a year, one arcuate sector": 2.0 * years * arcuate,
    }


def measure_retest(stable: Sequence[Series]) -> None:
    """Each patient is judged by limits from all the others."""
    runs: dict[str, list[list[dict[str, bool]]]] = defaultdict(list)
    random = np.random.default_rng(1)
    for place, own in enumerate(stable):
        others = [each for each in stable if each.patient != own.patient]
        analyses = [[v.analysed.analysis for v in visits_of(each) if v.analysed.analysis] for each in others]
        limits = fall_limits(others), derive_retest_limits(analyses, RETEST_SOURCE)
        runs["stable, true order"].append(list(findings(own, *limits)))
        for order in range(ORDERS_FOR_FIGURES):
            db = random.permutation(own.db)
            runs["stable, shuffled"].append(list(findings(replace(own, db=db), *limits)))
            for name, loss_db in planted_losses_db(place + order).items():
                runs[name].append(list(findings(replace(own, db=(db - loss_db).clip(0)), *limits)))
    for name, series in runs.items():
        print(f"{name}: {len(series)} series")
        for method in series[0][0]:
            said = np.array([[visit[method] for visit in visits] for visits in series])
            first = np.median(np.where(said.any(axis=1), said.argmax(axis=1) + 1, np.inf))
            print(
                f"  {method}: {said.mean():.1%} of follow-ups, {said[:, 1].mean():.0%} at the second, "
                f"{said.any(axis=1).mean():.0%} ever, median at follow-up {first:g}"
            )


def measure_clinic(name: str, cohort: Sequence[Series]) -> None:
    """Read backwards, a real series loses nothing to glaucoma. A poor first test then looks like a fall."""
    limits = shipped_fall_limits()
    counts: dict[object, list[Any]] = defaultdict(list)

    def finder(series: Series, years: Floats, db: Floats) -> FallFinder:
        return FallFinder(series.grid, series.grid.usual_scale, years, db, limits)

    for series in cohort:
        for way, years, db in (
            ("forwards", series.years, series.db),
            ("backwards", 0 * series.years, series.db[::-1]),
        ):
            falls = finder(series, years, db)
            counts[f"confirmed {way}"] += [bool(falls.confirmed(last)) for last in range(3, len(db))]
            counts[f"drop {way}"] += [bool(falls.drop(last)) for last in range(2, len(db))]
        if len(series.db) >= 4:
            halves = [series.grid.xy_deg[:, 1] * side > 0 for side in (1, -1)]
            better = max(halves, key=lambda half: np.nanmean(series.db[:2, half]))
            db = (series.db[:4] - 8 * np.outer(np.arange(4) >= 2, better)).clip(0)
            counts["8 dB in the better half, seen twice"].append(
                bool(finder(series, series.years[:4], db).confirmed(3))
            )
    print(name, *(f"{what}: {np.mean(said):.1%} of {len(said)}" for what, said in counts.items()), sep="\n  ")


def measure_patterns(name: str, cohort: Sequence[Series], each_test: bool = False) -> None:
    """On single tests: each eye's last beside its fellow's, or every one alone."""
    groups: dict[object, list[Visit]] = defaultdict(list)
    for series in cohort:
        for visit in visits_of(series)[0 if each_test else -1 :]:
            groups[visit if each_test else series.patient].append(visit)
    followed = [series for visits in groups.values() for series in build_series(visits)]
    codes = Counter(alert.code.value for series in followed for alert in series.alerts)
    print(f"{name}, {len(followed)} tests: {dict(codes)}")


def measure_planted_sides(cohort: Sequence[Series]) -> None:
    x, y = GRID_24_2.xy_deg.T
    for name, where in {"half": x > 0, "quarter": (x < 0) & (y < 0)}.items():
        planted = [replace(each, db=(each.db - 15 * where).clip(0)) for each in cohort]
        measure_patterns(f"15 dB planted in one vertical {name} of the retest eyes", planted, each_test=True)


def measure_rnfl(name: str, table: pd.DataFrame) -> None:
    said = []
    for _, rows in table.groupby("eye_id"):
        quadrants_um = np.column_stack(
            [rows.rnfl_T, (rows.rnfl_TS + rows.rnfl_NS) / 2, rows.rnfl_N, (rows.rnfl_TI + rows.rnfl_NI) / 2]
        ).clip(10, 250)
        scans = [
            StoredRnfl(key, Eye.RIGHT, VisitTime(years=key / 2), Source(""), False, rnfl)
            for key, rnfl in enumerate(
                Rnfl((t + s + n + i) / 4, t, s, n, i, RnflOrigin.TABLE) for t, s, n, i in quadrants_um
            )
        ]
        said += [any(rnfl_alerts(scans[:n], rnfl_rate(scans[:n]))) for n in range(2, len(scans) + 1)]
    print(f"{name}: RNFL thinning on {np.mean(said):.1%} of {len(said)} follow-ups")


def main() -> None:
    parser = argparse.ArgumentParser(description="Derive and measure the alerts.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help=f"renew {FALL_LIMITS_FILE.name} first")
    arguments = parser.parse_args()
    data = arguments.data
    stable = read(pd.read_csv(data / "visualfields/retest.csv"), GRID_24_2)
    if arguments.write:
        limits = as_json(fall_limits(stable))
        FALL_LIMITS_FILE.write_text(json.dumps(limits) + "\n", "utf-8")
    uwhvf = read(pd.read_csv(data / "uwhvf/fields.csv"), GRID_24_2)
    ages = pd.read_csv(data / "grape/eyes.csv")[["patient", "eye", "age"]]
    grape = read(pd.read_csv(data / "grape/visits.csv").merge(ages).rename(columns={"patient": "id"}), GRID_G)
    measure_clinic("UWHVF", uwhvf)
    measure_clinic("UWHVF, advanced", [each for each in uwhvf if np.nanmean(each.db) < ADVANCED_MS_DB])
    measure_clinic("GRAPE", grape)
    for grid in (GRID_24_2, GRID_10_2):
        healthy = read(pd.read_csv(data / f"visualfields/healthy_{grid.name}.csv"), grid)
        measure_patterns(f"Healthy {grid.name}", healthy, each_test=True)
    measure_patterns("Retest eyes", stable, each_test=True)
    measure_patterns("GRAPE", grape)
    measure_patterns("UWHVF", uwhvf)
    measure_planted_sides(stable)
    measure_rnfl("LEI-SFD, stable", pd.read_csv(data / "lei-sfd/stable_reliable.csv"))
    measure_retest(stable)


def as_json(limits: FallLimits) -> dict[str, object]:
    numbers = ("noise_db", "shared", "near", "confirmed", "drop")
    return {"source": limits.source} | {name: np.round(getattr(limits, name), 3).tolist() for name in numbers}


if __name__ == "__main__":
    main()
