"""Trains the released models from the public data, and copies them into `models/`.

    python packaging/release_models.py DATA [NAME...]

DATA is the folder that holds the data sets. Runs are kept in `runs/`, and resume if they were stopped.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from vfdesk.modelling.bundle import CARD_FILE, Bundle, released_bundles
from vfdesk.modelling.training import uwhvf
from vfdesk.paths import RELEASED_MODELS
from vfdesk.subjects.photo.training import grape

RUNS = RELEASED_MODELS.parent / "runs"
VERSION = "2.0"

_GRAPE = ["--credit", grape.CREDIT]
_HYGD_CREDIT = (
    "HYGD: Abramovich O. et al., “Hillel Yaffe Glaucoma Dataset”, PhysioNet (2025), ODC-BY 1.0. 200 of its "
    "patients, with model-labelled eyes and disc boxes."
)
_GRAPE_ALONE = [*_GRAPE, "--cohort", "grape/cohort.csv", "--fields", "grape/fields.csv"]
_WITH_HYGD = ["--credit", f"{grape.CREDIT} {_HYGD_CREDIT}"]
_PRESENT = [*_WITH_HYGD, "--cohort", "grape/cohort-hygd.csv", "--fields", "grape/fields.csv"]
_ONE_HOSPITAL = (
    "All its fields come from one hospital in China, whose patients are young for glaucoma. They have not "
    "been checked against fields of another population, camera or perimeter."
)
_FIELD = ["--limit", _ONE_HOSPITAL]
_FUTURE = [
    *_GRAPE,
    *_FIELD,
    *("--cohort", "grape/future.csv"),
    *(
        "--limit",
        "Its patients were under treatment, which it knows nothing of. It cannot tell who will worsen: on "
        "GRAPE it is no more accurate than the present estimate left unchanged.",
    ),
]
_UWHVF = [
    *("--cohort", "uwhvf/fields.csv", "--credit", uwhvf.CREDIT),
    *("--limit", uwhvf.RECOVERED, "--limit", uwhvf.ALL_COMERS),
]
_FIRST_VISIT = (
    "GRAPE measured RNFL at each eye's first visit only, and does not name the OCT device. Every later field "
    "was paired with those first values."
)
_RNFL = [*_GRAPE, *_FIELD, "--fields", "grape/fields.csv", "--limit", _FIRST_VISIT]
_KIM_CREDIT = (
    "Kim S.J., Cho K.J. and Oh S., “Development of machine learning models for diagnosis of glaucoma”, "
    "PLoS ONE 12(5):e0177726 (2017), CC0. 363 of its eyes."
)
_MD_ONLY = (
    "Its Korean eyes have only a Humphrey MD, and the mean of the superior, inferior and temporal quadrants. "
    "The proportions of their quadrants were taken from GRAPE's eyes."
)
_MADE_UP = [
    *("--credit", "Simulated by vfdesk."),
    *("--limit", "It shows that the network and its training work. It refuses a real patient."),
]
_SIMULATED = ["--cohort", "simulated/cohort.csv", *_MADE_UP]
_ACUITY = ["--cohort", "acuity/cohort.csv"]
_ALL_GLAUCOMA = "All its eyes have glaucoma, of open or closed angle. None is healthy."
_MASKS = (
    "GRAPE's masks are model-labelled, by a segmentation network. Its figures measure agreement with that "
    "network, and not with experts."
)
_NO_GAIN = "GRAPE records no symptoms or history, and its items add nothing measurable to the photograph."
_CONTOURS = [
    *_FIELD,
    "--limit",
    "Its outlines come from the model outlines, whose masks were model-labelled.",
]

# The arguments of `vfdesk train`, run in `runs/`. A model comes after those that it builds on.
RECIPES = {
    "finder": ["finder", *_WITH_HYGD, "--cohort", "grape/boxes-hygd.csv"],
    "outlines": ["outlines", *_GRAPE, "--cohort", "grape/outlines.csv", "--limit", _MASKS],
    "disc": ["disc", *_PRESENT, *_FIELD, "--start-from", "imagenet"],
    "disc-contours": ["disc-contours", *_PRESENT, *_CONTOURS, "--start-from", "./disc", "--epochs", "3"],
    "surround": ["surround", *_PRESENT, *_FIELD, "--start-from", "imagenet"],
    "arcades": ["arcades", *_PRESENT, *_FIELD, "--start-from", "imagenet"],
    "ensemble": [
        "ensemble",
        *_PRESENT,
        *_FIELD,
        *(
            "--start-from",
            "./disc",
            "--start-from",
            "./surround",
            "--start-from",
            "./arcades",
            "--epochs",
            "0",
        ),
    ],
    "history": ["history", *_GRAPE_ALONE, *_FIELD, "--limit", _NO_GAIN, "--start-from", "./ensemble"],
    "future": ["future", *_FUTURE, "--start-from", "./ensemble"],
    "future-disc": ["future", *_FUTURE, "--start-from", "./surround"],
    "rnfl": [
        *("rnfl", "--cohort", "grape/rnfl-md.csv", "--fields", "grape/fields.csv"),
        *("--credit", f"{grape.CREDIT} {_KIM_CREDIT}", "--limit", _FIRST_VISIT, "--limit", _MD_ONLY),
    ],
    "policy": ["policy", *_RNFL, "--cohort", "grape/policy.csv", "--start-from", "./ensemble"],
    "ring-policy": ["ring-policy", *_SIMULATED, "--backbone", "tiny"],
    "acuity-simulated": ["acuity", *_ACUITY, *_MADE_UP, "--backbone", "tiny", "--epochs", "15"],
    "gcipl": [
        *("gcipl", "--cohort", "maculae/cohort.csv", "--credit", "Simulated by vfdesk."),
        *(
            "--limit",
            "It shows that the method works. A real eye gets its thicknesses from it, and no flags.",
        ),
    ],
    "screening": ["screening", *_UWHVF],
    "screening-progression": ["screening-progression", *_UWHVF],
    "forecast-24-2": ["forecast", *_UWHVF],
    "forecast-g": ["forecast", *_GRAPE, *_FIELD, "--cohort", "grape/fields.csv", "--limit", _ALL_GLAUCOMA],
}


def write_with_hygd(hygd: Path, tables: Path) -> None:
    """GRAPE's tables with HYGD's rows added. HYGD gives no eyes or boxes, so ours are model-labelled.

    The 13 photographs whose disc or eye stayed in doubt are not in `hygd_discs.csv`.
    """
    table = pd.read_csv(hygd / "labels.csv").merge(pd.read_csv(Path(__file__).with_name("hygd_discs.csv")))
    table = table.drop(columns=["photo", "quality"]).assign(
        id="HYGD-" + table.photo,
        patient="HYGD-" + table.patient.astype(str),
        image=[str((hygd / "photos" / name).resolve()) for name in table.photo],
        camera="Topcon Triton",
    )
    for name, rows in (("boxes", table), ("cohort", table.drop(columns=table.filter(like="disc_").columns))):
        both = pd.concat([pd.read_csv(tables / f"{name}.csv").assign(glaucoma=1), rows])
        both.to_csv(tables / f"{name}-hygd.csv", index=False)


def write_with_humphrey_md(folder: Path) -> None:
    """GRAPE's RNFL table with eyes added that have only an MD and the mean of three quadrants.

    Each takes the proportions of its quadrants from a GRAPE eye of its own fold and of like thickness.
    """
    grape_rows, eyes = pd.read_csv(RUNS / "grape" / "rnfl.csv"), pd.read_csv(folder / "eyes.csv")
    quadrants = [f"rnfl_{name}" for name in ("superior", "inferior", "temporal", "nasal")]
    donors = grape_rows.drop_duplicates(["patient", "eye"])
    sit_um, random = donors[quadrants[:3]].mean(axis=1).to_numpy(), np.random.default_rng(0)
    rows = []
    for eye in eyes.to_dict("records"):
        donor = random.choice(
            np.argsort(np.abs(sit_um - eye["rnfl_sit"]) + 1e3 * (donors.fold != eye["fold"]))[:15]
        )
        values_um = (donors[quadrants].to_numpy()[donor] * eye["rnfl_sit"] / sit_um[donor]).round(1)
        # The table has no patient numbers, and one person's two eyes have the same age.
        known = {"patient": f"KIM-{eye['age']}", **{key: eye[key] for key in ("eye", "md", "fold")}}
        healthy = {} if eye["glaucoma"] else {"diagnosis": "normal"}
        rows.append(known | healthy | dict(zip(quadrants, values_um, strict=True)))
    pd.concat([grape_rows, pd.DataFrame(rows)]).to_csv(RUNS / "grape" / "rnfl-md.csv", index=False)


def write_tables(data: Path) -> None:
    grape.write_tables(data / "grape", RUNS / "grape")
    write_with_hygd(data / "hygd", RUNS / "grape")
    write_with_humphrey_md(data / "rnfl-md")
    uwhvf.write_table(data / "uwhvf", RUNS / "uwhvf")
    simulate("simulated", "--patients=1000", "--visits=1", "--folds=3")
    simulate("acuity", "--acuity", "--patients=400", "--folds=3")
    simulate("maculae", "--macula", "--patients=240", "--folds=5")


def simulate(name: str, *options: str) -> None:
    if not (RUNS / name / "cohort.csv").exists():
        shutil.rmtree(RUNS / name, ignore_errors=True)
        command = [sys.executable, "-m", "vfdesk", "simulate", *options, "--seed=0", "--out", name]
        subprocess.run(command, cwd=RUNS, check=True)


def train(name: str) -> None:
    command = [sys.executable, "-m", "vfdesk", "train", *RECIPES[name], "--out", name, "--version", VERSION]
    subprocess.run(command, cwd=RUNS, check=False)  # a refused row gives status 1, and still a model


def publish(name: str) -> None:
    """A file that an earlier model already holds is borrowed, not copied."""
    bundle, folder, earlier = (
        Bundle.open(RUNS / name),
        RELEASED_MODELS / name,
        list(RECIPES)[: list(RECIPES).index(name)],
    )
    owners = {
        (file, other.part_checksum(Path(file).stem)): other.folder.name
        for other in released_bundles()
        for file in other.card.checksums.keys() - other.card.borrowed.keys()
        if other.folder.name in earlier
    }
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    borrowed = {}
    for file in bundle.card.checksums:
        if owner := owners.get((file, bundle.part_checksum(Path(file).stem))):
            borrowed[file] = owner
        else:
            shutil.copyfile(bundle.verified(file), folder / file)
    (folder / CARD_FILE).write_bytes(bundle.card.model_copy(update={"borrowed": borrowed}).to_json())


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the released models and copy them into models/.")
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="name", help=f"any of {', '.join(RECIPES)}; all if none")
    arguments = parser.parse_args()
    write_tables(arguments.data)
    for name in arguments.names or RECIPES:
        train(name)
        publish(name)


if __name__ == "__main__":
    main()
