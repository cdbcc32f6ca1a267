"""Photographs for tests: scikit-image's CC0 fundus, which is a left eye, and pictures of other things."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import skimage.data
from PIL import Image

from vfdesk.exams.photograph import Photograph
from vfdesk.subjects.oct.inference.estimator import Estimator


@cache
def left_fundus():
    return Image.fromarray(skimage.data.retina())


@cache
def estimator(model=None):
    return Estimator(model, "cpu")


def as_photograph(image):
    return Photograph(np.asarray(image.convert("RGB")), *image.size)


def small_cohort(grape, out, name="cohort", patients=12, rows_each=1):
    """The first rows of some of GRAPE's patients, in two folds."""
    table = pd.read_csv(grape / f"{name}.csv").groupby("patient").head(rows_each)
    chosen = table.patient.unique()[:patients].tolist()
    table = table[table.patient.isin(chosen)].copy()
    table["fold"] = table.patient.map(chosen.index) % 2
    for column in {"image", "outline"} & set(table):
        table[column] = [(grape / link).resolve() for link in table[column]]
    table.to_csv(out, index=False)
    return table


def as_new_patients(table, folder):
    """Under other IDs, in other files and with other values, so that no released model knows them."""
    table = table.copy()
    for row, image in table.image.items():
        table.loc[row, "image"] = folder / Path(image).name
        Image.open(image).resize((800, 800)).save(table.image[row], quality=95)
    table["patient"] = "new-" + table.patient
    table["p1"] = table.p1.clip(lower=0) + 1
    return table
