"""Derives the norms in resources/norms, and their false alarm rates."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vfdesk.modelling.training.public_data import read_public_table, write_texts
from vfdesk.perimetry.analysis import FieldAnalysis, analyse_with_norms
from vfdesk.perimetry.events import (
    RETEST_LIMITS_FILE,
    EventAlert,
    RetestLimits,
    changes_from_baseline,
    derive_retest_limits,
)
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, Floats, Grid, Scale
from vfdesk.perimetry.hemifield import Hemifield
from vfdesk.perimetry.norms import LEVELS_PERCENT, Norms, shipped_norms_file
from vfdesk.perimetry.norms_building import HealthyTest, with_whole_field_limits
from vfdesk.perimetry.progression import analyse_progression

NORMS_SOURCE = "Marín-Franch and Swanson 2013"
RETEST_SOURCE = "derived from 20 stable eyes, tested weekly (Artes et al. 2014)"
# The limits at 0.5, 1, 2 and 5%, in units of each point's spread. The cohort's own tails are too thin,
# so these flag as many points as a Humphrey did in ten tests of one eye (vfprogression's `vfseries`, eye 1).
TD_CUT_OFFS = (-3.37, -2.64, -2.31, -1.55)
PD_CUT_OFFS = (-4.49, -3.81, -3.29)  # 5% stays the package's: the fitted one flags a tenth of healthy points

RetestSeries = tuple[Floats, list[FieldAnalysis]]


def read_healthy(folder: Path, grid: Grid) -> list[HealthyTest]:
    table = read_public_table(folder / f"healthy_{grid.name}.csv", "id", "age", f"p{len(grid)}")
    return list(map(HealthyTest, table["id"].astype(str), table["age"], _fields(table, grid)))


def read_retest(folder: Path, norms: Norms) -> list[RetestSeries]:
    """Reads the stable series, which are of one eye of each patient."""
    table = read_public_table(folder / "retest.csv", "id", "date", "age", f"p{len(GRID_24_2)}")
    return [
        (
            (rows["date"] - rows["date"].min()).dt.days.to_numpy() / 365.25,
            analyse_with_norms(_fields(rows, GRID_24_2), rows["age"].to_numpy(float), norms),
        )
        for _, rows in table.assign(date=pd.to_datetime(table["date"])).groupby("id")
    ]


def _fields(table: pd.DataFrame, grid: Grid) -> list[Field]:
    return [Field.from_values(grid, values) for values in table.filter(regex=r"^p\d+$").to_numpy(float)]


def derive_norms(folder: Path, grid: Grid) -> Norms:
    """The package's normal values, spreads and limits of the indices; other limits from its healthy tests."""
    points = read_public_table(
        folder / f"norms_{grid.name}.csv", "intercept", "slope", "sd_td", "sd_pd", "td_5", "pd_5"
    )
    whole = read_public_table(folder / f"global_limits_{grid.name}.csv", "percent", "md", "psd").set_index(
        "percent"
    )
    healthy = read_healthy(folder, grid)
    ages_years = [test.age_years for test in healthy]
    pd_5_db = points["pd_5"].to_numpy()
    pointwise = Norms(
        name=f"visualFields {grid.name}",
        source=NORMS_SOURCE,
        grid=grid,
        scale=Scale.HUMPHREY,
        people=len({test.person for test in healthy}),
        youngest_years=min(ages_years),
        oldest_years=max(ages_years),
        intercept_db=points["intercept"].to_numpy(),
        slope_db_per_year=points["slope"].to_numpy(),
        sd_td_db=points["sd_td"].to_numpy(),
        sd_pd_db=points["sd_pd"].to_numpy(),
        td_limits_db=np.outer(TD_CUT_OFFS, points["sd_td"]),
        pd_limits_db=np.vstack([np.minimum(np.outer(PD_CUT_OFFS, points["sd_pd"]), pd_5_db), pd_5_db]),
        vfi_limits_db=points[["td_5", "pd_5"]].to_numpy().T,
    )
    return replace(
        with_whole_field_limits(pointwise, healthy),
        md_limits_db=whole.loc[list(LEVELS_PERCENT), "md"].to_numpy(),
        spread_limits_db=whole.loc[list(LEVELS_PERCENT), "psd"].to_numpy(),
    )


def hemifield_results(norms: Norms, healthy: Sequence[HealthyTest]) -> list[Hemifield | None]:
    """Runs the hemifield test on each person with limits from everybody else."""
    results = []
    for person in dict.fromkeys(test.person for test in healthy):
        own = [test for test in healthy if test.person == person]
        others = with_whole_field_limits(norms, [test for test in healthy if test.person != person])
        analyses = analyse_with_norms([t.field for t in own], np.array([t.age_years for t in own]), others)
        results += [analysis.hemifield for analysis in analyses]
    return results


def progression_false_alarms(retest: Sequence[RetestSeries], shuffles: int) -> dict[str, float]:
    """Each patient is judged by limits from everybody else. As nothing progresses, any order is as true."""
    found: dict[str, list[bool]] = defaultdict(list)
    random = np.random.default_rng(0)
    for place, (years, series) in enumerate(retest):
        limits = derive_retest_limits([s for i, (_, s) in enumerate(retest) if i != place], RETEST_SOURCE)
        for name, alarms in _event_alarms(series, limits).items():
            found[f"{name}, true order"] += alarms
        for _ in range(shuffles):
            for name, alarms in _event_alarms(
                [series[i] for i in random.permutation(len(series))], limits
            ).items():
                found[f"{name}, shuffled"] += alarms
        trends = analyse_progression(years, series)
        assert trends.md and trends.poplr
        found["series whose MD interval lies below zero"].append(trends.md.interval_per_year[1] < 0)
        found["series with PoPLR p < 0.05"].append(trends.poplr.p < 0.05)
        found["point slopes with p < 0.05"] += list(trends.points.p_decline[~GRID_24_2.blind_spot] < 0.05)
    return {name: float(np.mean(alarms)) for name, alarms in sorted(found.items())}


def _event_alarms(series: Sequence[FieldAnalysis], limits: RetestLimits) -> dict[str, list[bool]]:
    changes = [change for change in changes_from_baseline(series, limits) if change]
    return {
        "points beyond their limit": [
            beyond for c in changes for beyond in (c.runs > 0)[~c.out_of_range & ~np.isnan(c.change_db)]
        ],
        "follow-ups with possible or likely progression": [c.alert is not EventAlert.NONE for c in changes],
        "series ever with possible or likely progression": [
            any(c.alert is not EventAlert.NONE for c in changes)
        ],
        "series ever with likely progression": [any(c.alert is EventAlert.LIKELY for c in changes)],
    }


def _json_text(entries: dict[str, Any]) -> str:
    lines = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def write_norms(folder: Path, out: Path, shuffles: int) -> dict[str, Any]:
    """Writes the files under their names in resources/norms, and returns them with their false alarms."""
    norms = {grid: derive_norms(folder, grid) for grid in (GRID_24_2, GRID_10_2)}
    retest = read_retest(folder, norms[GRID_24_2])
    limits = derive_retest_limits([series for _, series in retest], RETEST_SOURCE)
    entries = {shipped_norms_file(grid).name: derived.to_json() for grid, derived in norms.items()}
    entries[RETEST_LIMITS_FILE.name] = {
        "source": limits.source,
        "baseline_db": limits.baseline_db.tolist(),
        "change_db": limits.change_db.round(2).tolist(),
    }
    files = write_texts(out, {name: _json_text(each) for name, each in entries.items()})
    hemifields = {
        "healthy": hemifield_results(norms[GRID_24_2], read_healthy(folder, GRID_24_2)),
        "glaucoma": [test.hemifield for _, series in retest for test in series],
    }
    return {
        "files": [str(file) for file in files],
        "hemifield": {
            group: {result.value: results.count(result) for result in Hemifield}
            for group, results in hemifields.items()
        },
        "false_alarms": progression_false_alarms(retest, shuffles),
    }
