"""Measures how well re-saved photographs are recognised: `measure_likeness.py GRAPE_FOLDER HYGD_FOLDER`."""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from vfdesk.clinic.importing.contents import PHOTO_SIDE_PX
from vfdesk.formats.photo import read_photograph
from vfdesk.imaging.likeness import MOST_DIFFERENT_BITS, LikenessIndex, likeness_code

SAMPLE = 40
# A file's suffix, its size as a share of the original's, and its JPEG quality.
RESAVES = (
    ("jpg", 1, 75),
    ("jpg", 1, 30),
    ("jpg", 0.5, 75),
    ("jpg", 0.3, 50),
    ("bmp", 0.7, 0),
    ("jpg", 1.3, 90),
)


def code_of(file: Path) -> bytes:
    return likeness_code(read_photograph(file, min_side_px=PHOTO_SIDE_PX).content.pixels)


def measure(table: Path, scratch: Path) -> None:
    with table.open() as lines:
        owners = {row["photo"]: row["patient"] for row in csv.DictReader(lines) if row["photo"]}
    codes = {file: code_of(file) for name in owners if (file := table.parent / "photos" / name).exists()}
    files = [file for file, code in codes.items() if code]
    patients = np.array([owners[file.name] for file in files])
    known = LikenessIndex([codes[file] for file in files])
    bits = np.array([known.different_bits(codes[file]) for file in files])
    strangers = np.triu(patients[:, None] != patients)
    matched = np.argwhere(strangers & (bits <= MOST_DIFFERENT_BITS))
    print(f"{table.parent.name}: {len(files)} of {len(codes)} photographs have a code")
    print(f"  {len(matched)} of {strangers.sum():,} pairs of different patients match")
    print("  the nearest differ in", np.sort(bits[strangers])[: len(matched) + 3], "bits")
    for first, second in matched:
        print(f"  {files[first].name} and {files[second].name}: {bits[first, second]} bits")
    for suffix, scale, quality in RESAVES:
        found, worst, same_pixels = 0, 0, 0
        for place in np.random.default_rng(1).choice(len(files), SAMPLE, replace=False):
            with Image.open(files[place]) as image:
                copy = scratch / f"copy.{suffix}"
                image.resize([round(side * scale) for side in image.size]).save(copy, quality=quality)
                same_pixels += image.tobytes() == Image.open(copy).tobytes()
            if code := code_of(copy):
                found += place in known.places_like(code)
                worst = max(worst, known.different_bits(code)[place])
        print(
            f"  {suffix}, size {scale}, quality {quality}: {found} of {SAMPLE} found, "
            f"within {worst} bits; equal pixels find {same_pixels}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(sys.argv[1], "visits.csv"), Path(folder))
        measure(Path(sys.argv[2], "labels.csv"), Path(folder))
