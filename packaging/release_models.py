"""Trains the released models from the public data, and copies them into `models/`.

    python packaging/release_models.py DATA [NAME...]

DATA is the folder that holds the data sets. Runs are kept in `runs/`, and resume if they were stopped.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from vfdesk.inference.bundle import CARD_FILE, Bundle, released_bundles
from vfdesk.paths import RELEASED_MODELS
from vfdesk.training import grape, uwhvf
from vfdesk.training.simulator.acuity_cohort import write_acuity_cohort
from vfdesk.training.simulator.cohort import write_cohort
from vfdesk.training.simulator.macular_cohort import write_macular_cohort

RUNS = RELEASED_MODELS.parent / "runs"
VERSION = "1.0"

_GRAPE = ["--credit", grape.CREDIT]
_PRESENT = [*_GRAPE, "--cohort", "grape/cohort.csv", "--fields", "grape/fields.csv"]
_ONE_HOSPITAL = (
    "All its patients came to one hospital in China, and are young for glaucoma. It has not been tested on "
    "another population, camera or perimeter."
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
_MADE_UP = [
    *("--credit", "Simulated by vfdesk."),
    *("--limit", "It shows that the network and its training work. It refuses a real patient."),
]
_SIMULATED = ["--cohort", "simulated/cohort.csv", *_MADE_UP]
_ACUITY = ["--cohort", "acuity/cohort.csv"]
_ALL_GLAUCOMA = "All its eyes have glaucoma, of open or closed angle. None is healthy."
_BY_AMOUNT = "It goes by the amount of loss, and ranks eyes no better than the count of missed points does."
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
    "finder": ["finder", *_GRAPE, "--cohort", "grape/boxes.csv"],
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
    "history": ["history", *_PRESENT, *_FIELD, "--limit", _NO_GAIN, "--start-from", "./ensemble"],
    "future": ["future", *_FUTURE, "--start-from", "./ensemble"],
    "future-disc": ["future", *_FUTURE, "--start-from", "./surround"],
    "rnfl": ["rnfl", *_RNFL, "--cohort", "grape/rnfl.csv"],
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
    "screening-progression": ["screening-progression", *_UWHVF, "--limit", _BY_AMOUNT],
    "forecast-24-2": ["forecast", *_UWHVF],
    "forecast-g": ["forecast", *_GRAPE, *_FIELD, "--cohort", "grape/fields.csv", "--limit", _ALL_GLAUCOMA],
}


def write_tables(data: Path) -> None:
    grape.write_tables(data / "grape", RUNS / "grape")
    uwhvf.write_table(data / "uwhvf", RUNS / "uwhvf")
    if not (RUNS / "simulated" / "cohort.csv").exists():
        shutil.rmtree(RUNS / "simulated", ignore_errors=True)
        write_cohort(RUNS / "simulated", patients=1000, visits=1, folds=3, seed=0)
    if not (RUNS / "acuity" / "cohort.csv").exists():
        shutil.rmtree(RUNS / "acuity", ignore_errors=True)
        write_acuity_cohort(RUNS / "acuity", patients=150, folds=3, seed=0)
    if not (RUNS / "maculae" / "cohort.csv").exists():
        shutil.rmtree(RUNS / "maculae", ignore_errors=True)
        write_macular_cohort(RUNS / "maculae", patients=240, folds=5, seed=0)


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
