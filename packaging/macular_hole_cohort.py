"""Turns the macular hole B-scans of CHU de Québec into a cohort table, to prove that `acuity` learns.

    python packaging/macular_hole_cohort.py DATA/macular-hole OUT

Their licence is unclear: release no weights trained on them, and keep OUT out of the project.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from PIL import Image

# Many pictures have an orientation box burnt in here. It is painted over in all, so that it tells nothing.
BOX = np.s_[252:, :92]


def write_cohort(data: Path, out: Path) -> Path:
    """The folds are the data's own test and validation sets, and three thirds of its training set."""
    (out / "images").mkdir(parents=True, exist_ok=True)
    with (data / "cases.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    with (out / "cohort.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "patient", "eye", "fold", "macula", "letters", "age"])
        for number, case in enumerate(cases):
            with Image.open(data / case["image"]) as image:
                pixels = np.array(image.convert("L"))
            pixels[BOX] = np.percentile(pixels[BOX], 40)
            patient, name = case["patient"], f"images/{case['patient']}.png"
            Image.fromarray(pixels).save(out / name, compress_level=1)
            fold = f"train-{number % 3 + 1}" if case["split"] == "train" else case["split"]
            # The eye is not recorded. A table needs one, and the network never sees it.
            writer.writerow([patient, patient, "OD", fold, name, case["acuity_letters"], case["age"]])
    return out / "cohort.csv"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the macular hole data as a cohort table.")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    print(write_cohort(arguments.data, arguments.out))
