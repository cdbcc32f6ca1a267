"""Turns the GRAPE data set into vfdesk's tables."""

import os
from pathlib import Path

import pandas as pd

from vfdesk.modelling.training.public_data import read_public_table, write_texts

CREDIT = (
    "GRAPE: Huang X. et al., “GRAPE: a multi-modal dataset of longitudinal follow-up visual field and fundus "
    "images for glaucoma management”, Scientific Data 10, 520 (2023), CC0. 120 of its 144 patients."
)
_POINTS = [f"p{number}" for number in range(1, 60)]
_HISTORY = ["age", "sex", "iop", "cct", "diagnosis"]
_RNFL = [f"rnfl_{part}" for part in ("mean", "superior", "nasal", "inferior", "temporal")]
_OF_EYE = ["patient", "eye", "age", "sex", "cct", "diagnosis"]
_FOLLOW_UP_YEARS = 0.1  # a test sooner than this is a repeat


def write_tables(grape: Path, out: Path) -> list[Path]:
    visits = _visits(grape, out)
    photographed = visits[visits.image.notna()].assign(id=lambda table: table.photo)
    example = ["id", "patient", "eye", "image", "camera", "fold", "visit_years", *_HISTORY]
    series = visits.assign(id=visits.patient, years=visits.visit_years)
    tables = {
        "fields": series[["id", "eye", "age", "sex", "years", "pattern", *_POINTS, "fold"]],
        "history": series[["id", "eye", "years", *_HISTORY]],
        "cases": photographed[["id", "image", "eye"]],
        "cohort": photographed[[*example, "pattern", *_POINTS]],
        "future": _follow_ups(photographed[example], visits),
        "rnfl": _with_rnfl(
            visits[[*(c for c in example if c not in ("id", "image")), "pattern", *_POINTS]], grape
        ),
        "policy": _with_rnfl(photographed[[*example, "pattern", *_POINTS]], grape),
        "boxes": _boxes(photographed[example], grape),
        "outlines": _outlines(photographed[example], grape, out),
        "rnfl_values": _first_rnfl(grape),
    }
    return write_texts(out, {f"{name}.csv": table.to_csv(index=False) for name, table in tables.items()})


def _eyes(grape: Path) -> pd.DataFrame:
    return read_public_table(grape / "eyes.csv", *_OF_EYE, *_RNFL)


def _visits(grape: Path, out: Path) -> pd.DataFrame:
    visits = read_public_table(
        grape / "visits.csv", "patient", "eye", "years", "iop", "photo", "camera", *_POINTS
    )
    visits = visits.merge(_eyes(grape)[_OF_EYE]).merge(
        read_public_table(grape / "folds.csv", "patient", "fold")
    )
    return visits.rename(columns={"years": "visit_years"}).assign(
        # The prefix keeps a clinic's own patient 1 from being taken for a training patient.
        patient="GRAPE-" + visits.patient.astype(str),
        age=(visits.age + visits.years).round(1),
        image=visits.photo.map(lambda name: _link(grape / "photos" / name, out), na_action="ignore"),
        pattern="G",
    )


def _first_rnfl(grape: Path) -> pd.DataFrame:
    """GRAPE gives RNFL at the first visit only, and does not name the OCT device."""
    eyes = _eyes(grape).dropna(subset=_RNFL)
    eyes = eyes.assign(id="GRAPE-" + eyes.patient.astype(str), years=0, oct_device="")
    return eyes[["id", "eye", "years", *_RNFL, "oct_device"]]


def _follow_ups(photographs: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """Each photograph with each later field of that eye."""
    later = visits[["patient", "eye", "visit_years", "pattern", *_POINTS]].rename(
        columns={"visit_years": "years"}
    )
    pairs = photographs.merge(later)
    pairs["years"] = (pairs.years - pairs.visit_years).round(3)
    pairs["id"] += "+" + pairs.years.astype(str)
    return pairs[pairs.years > _FOLLOW_UP_YEARS]


def _with_rnfl(examples: pd.DataFrame, grape: Path) -> pd.DataFrame:
    """RNFL was measured at the first visit only, so later visits take those values, with their age."""
    eyes = _eyes(grape).filter(regex="^(patient|eye|rnfl_.*)$").dropna()
    eyes["patient"] = "GRAPE-" + eyes.patient.astype(str)
    return examples.merge(eyes).assign(rnfl_years=lambda table: table.visit_years)


def _boxes(photographs: pd.DataFrame, grape: Path) -> pd.DataFrame:
    boxes = read_public_table(grape / "disc_boxes.csv", "photo", "left", "top", "side").set_index("photo")
    return photographs.join(boxes[["left", "top", "side"]].add_prefix("disc_"), on="id")


def _outlines(photographs: pd.DataFrame, grape: Path, out: Path) -> pd.DataFrame:
    masks = [(grape / "outlines" / name).with_suffix(".png") for name in photographs.id]
    return photographs.assign(outline=[_link(mask, out) for mask in masks])[
        [mask.is_file() for mask in masks]
    ]


def _link(path: Path, out: Path) -> str:
    path, out = path.resolve(), out.resolve()
    return Path(os.path.relpath(path, out) if path.anchor == out.anchor else path).as_posix()
