"""Simulated fields and the tables that hold them."""

import csv

import numpy as np
import pandas as pd

from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, Scale
from vfdesk.perimetry.norms import shipped_norms
from vfdesk.perimetry.norms_building import HealthyTest


def normal_24_2(age_years=60.0):
    """The normal values, with 0 dB at the blind spot."""
    return np.nan_to_num(shipped_norms(GRID_24_2, Scale.HUMPHREY).normal_db(np.array([age_years]))[0])


def normal_g(age_years=60.0):
    return 34 - 0.2 * np.hypot(*GRID_G.xy_deg.T) - 0.06 * age_years


def healthy_g_cohort(people=60, ages_years=(20, 80), seed=0):
    random = np.random.default_rng(seed)
    return [
        HealthyTest(f"H{i}", age, Field.from_values(GRID_G, normal_g(age) + random.normal(0, 2, 59) + shift))
        for i, (age, shift) in enumerate(
            zip(np.linspace(*ages_years, people), random.normal(0, 1, people), strict=True)
        )
    ]


def table_row(values_db, pattern="24-2", **columns):
    points = {f"p{i + 1}": round(max(value, -1), 2) for i, value in enumerate(values_db)}
    return {"id": "A", "eye": "OD", "age": 60, "pattern": pattern} | columns | points


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_healthy_g(path, **cohort):
    tests = healthy_g_cohort(**cohort)
    return write_rows(path, [table_row(t.field.db, "G", id=t.person, age=t.age_years) for t in tests])


def public_fields(path, grid=GRID_24_2):
    table = pd.read_csv(path)
    return table, [Field.from_values(grid, row) for row in table.filter(regex=r"^p\d+$").to_numpy(float)]
