"""The figures of docs/evidence/photographs.md that no card holds. Each patient is judged by their own fold.

    python packaging/measure_estimates.py DATA [NAME...]

A name is that of a function at its end. It needs the runs that `release_models.py` leaves in `runs/`.
"""

import io
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

from release_models import RUNS
from vfdesk.clinic.analysis import analyse_tests
from vfdesk.clinic.cohorts import table_cohort
from vfdesk.clinic.estimate_analysis import ClinicTerms, analyse_estimate
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.track_record.pairs import Pair
from vfdesk.estimates.clinic.track_record.recalibration import offers
from vfdesk.estimates.clinic.track_record.record import before_and_after
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Eye
from vfdesk.exams.photograph import PHOTO_SIDE_PX, Photograph
from vfdesk.exams.verdict import verdict_on
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.photo import read_photograph
from vfdesk.modelling.bundle import CARD_FILE, Bundle
from vfdesk.modelling.serving import Adopted, Serving
from vfdesk.modelling.training.field_pairs import answered_estimate, measured_md_db
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.modelling.training.run_folder import RunFolder
from vfdesk.perimetry.field import Field
from vfdesk.subjects.oct.inference.estimator import Estimator
from vfdesk.subjects.photo.training.cohort import PhotoExample

SCRATCH = tempfile.TemporaryDirectory()


def fold_bundle(name: str, fold: str) -> Bundle:
    """The run's graphs and card, with the weights that never saw this fold."""
    folder, card = Path(SCRATCH.name) / f"{name}-{fold}", Bundle.open(RUNS / name).card
    shutil.copytree(RUNS / name, folder, ignore=shutil.ignore_patterns("training"))
    for file in RunFolder(RUNS / name).fold(fold).iterdir():
        if file.name in card.checksums:
            shutil.copyfile(file, folder / file.name)
    checksums = {file: file_checksum(folder / file) for file in card.checksums}
    (folder / CARD_FILE).write_bytes(card.model_copy(update={"checksums": checksums}).to_json())
    return Bundle.open(folder)


@cache
def estimator(fold: str) -> Estimator:
    finder = fold_bundle("finder", fold)
    serving = Serving((Adopted("finder", "finder", "finder", fold, lambda: finder, ""),))
    return Estimator(str(fold_bundle("ensemble", fold).folder), "cpu", serving)


@cache
def examples() -> list[PhotoExample]:
    cohort = table_cohort(RUNS / "grape" / "cohort-hygd.csv", Pairing("field"))
    return [each for each in cohort.examples if isinstance(each, PhotoExample)]


def one_for_each_eye() -> list[PhotoExample]:
    return list({(each.patient, each.eye): each for each in reversed(examples())}.values())


def saved(image: Image.Image, quality: int = 92) -> Photograph:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    (path := Path(SCRATCH.name) / "photo.jpg").write_bytes(file.getvalue())
    return read_photograph(path, min_side_px=PHOTO_SIDE_PX).content


def opened(example: PhotoExample) -> Image.Image:
    return Image.open(example.image).convert("RGB")


def disc_centred(example: PhotoExample) -> Image.Image:
    """About 27° of the picture, in a round mask."""
    image = opened(example)
    box = estimator(str(example.fold)).anatomy.locate(example.photograph(), example.eye).box
    x, y, half = (length * image.width for length in (box.centre_x, box.centre_y, 1.05 * box.side))
    pixels = np.array(image.crop((round(x - half), round(y - half), round(x + half), round(y + half))))
    rows, columns = np.indices(pixels.shape[:2])
    pixels[np.hypot(rows - half, columns - half) > half] = 0
    return Image.fromarray(pixels)


def recoloured(gains: tuple[float, ...], gamma: float) -> Callable[[PhotoExample], Image.Image]:
    table = [min(255, round(255 * gain * (value / 255) ** gamma)) for gain in gains for value in range(256)]
    return lambda example: opened(example).point(table)


def blurred(example: PhotoExample) -> Image.Image:
    image = opened(example)
    return image.filter(ImageFilter.GaussianBlur(image.height / 400))


def outcome(fold: object, photo: Photograph, eye: Eye) -> str:
    try:
        estimator(str(fold)).examine(photo, eye)
    except RefusalError as refusal:
        return refusal.cause.partition(":")[0]
    return "estimated"


def finding(data: Path) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    eyes = pd.read_csv(Path(__file__).with_name("hygd_discs.csv")).set_index("photo").eye
    for row in pd.read_csv(data / "hygd" / "labels.csv").to_dict("records"):
        photo = read_photograph(data / "hygd" / "photos" / row["photo"], min_side_px=PHOTO_SIDE_PX).content
        found = {eye.value: outcome(row["fold"], photo, eye) for eye in Eye}
        own = (
            found[eyes[row["photo"]]] if row["photo"] in eyes else min(found.values(), key="estimated".__ne__)
        )
        counts["HYGD of quality 5 or more" if row["quality"] >= 5 else "other HYGD"][own] += 1
        counts["HYGD, eyes that it passes as"][str([*found.values()].count("estimated"))] += 1
    for example in (each for each in one_for_each_eye() if each.field):
        image, fold, eye = opened(example), example.fold, example.eye
        counts["GRAPE"][plain := outcome(fold, example.photograph(), eye)] += 1
        if plain == "estimated":
            centred = disc_centred(example)
            pair = Image.fromarray(np.hstack([np.asarray(centred)] * 2))
            counts["GRAPE, disc-centred"][outcome(fold, saved(centred), eye)] += 1
            counts["GRAPE, disc-centred, as the other eye"][outcome(fold, saved(centred), eye.other)] += 1
            counts["GRAPE, upside down"][outcome(fold, saved(image.rotate(180)), eye)] += 1
            counts["GRAPE, upside down, as the other eye"][
                outcome(fold, saved(image.rotate(180)), eye.other)
            ] += 1
            counts["GRAPE, twice side by side"][outcome(fold, saved(pair), eye)] += 1
    for name, own_counts in counts.items():
        print(name, dict(own_counts))


def estimated(example: PhotoExample, photo: Photograph) -> FieldEstimate:
    return estimator(str(example.fold)).examine(photo, example.eye).estimate()


def cameras(_: Path) -> None:
    """Each photograph is judged at the threshold that the other folds set."""
    held_out = HeldOut(Bundle.open(RUNS / "ensemble"))
    looks = {
        "as taken": opened,
        "redder and darker": recoloured((1.0, 0.75, 0.55), 1.2),
        "paler and bluer": recoloured((0.9, 1.1, 1.35), 0.8),
        "blurred": blurred,
        "disc-centred": disc_centred,
    }
    for name, look in looks.items():
        flags: dict[str, list[bool]] = defaultdict(list)
        mds_db: dict[str, list[float]] = defaultdict(list)
        for example in one_for_each_eye():
            answer = held_out.answer(example)
            if answer is None or (example.has_glaucoma and not example.field):
                continue
            try:
                estimate = estimated(example, saved(look(example)))
            except RefusalError:
                flags["refused"].append(True)
                continue
            assert estimate.glaucoma
            groups = ["GRAPE"] + ["worse than −6 dB"] * bool(measured_md_db(example) < -6)
            for group in groups if example.field else ["HYGD without glaucoma"]:
                flags[group].append(estimate.glaucoma.probability >= answer["glaucoma"][1])
                mds_db[group].append(analyse_estimate(estimate, None).analysis.md_db)
        print(name, {group: f"{sum(own)} of {len(own)} flagged" for group, own in flags.items()})
        print("  median MD", {group: round(float(np.median(own)), 1) for group, own in mds_db.items()})


def steadiness(_: Path) -> None:
    moves_db: dict[str, list[float]] = defaultdict(list)
    for example in one_for_each_eye()[::4]:
        image, data = opened(example), "GRAPE" if example.field else "HYGD"
        try:
            db = estimated(example, example.photograph()).field.db
            smaller = image.resize((image.width * 3 // 4, image.height * 3 // 4), Image.Resampling.LANCZOS)
            for name, photo in (("re-saved", saved(image, 85)), ("resized", saved(smaller))):
                moves_db[f"{data}, {name}, worst point"].append(
                    np.nanmax(abs(estimated(example, photo).field.db - db))
                )
            centred_db = estimated(example, saved(disc_centred(example))).field.db
            moves_db[f"{data}, disc-centred, MD"].append(abs(float(np.nanmean(centred_db - db))))
        except RefusalError:
            continue
    for name, own in moves_db.items():
        print(name, len(own), "median, 95% and most:", np.quantile(own, [0.5, 0.95, 1]).round(2))


def held_out_pairs(name: str, offset_db: float = 0.0) -> Iterator[Pair]:
    """`offset_db` is planted in the tests, as a clinic with another perimeter or population might have it."""
    bundle = Bundle.open(RUNS / name)
    held_out = HeldOut(bundle)
    table = RUNS / "grape" / ("rnfl.csv" if name == "rnfl" else "cohort.csv")
    for example in table_cohort(table, Pairing(bundle.card.architecture.kind)).examples:
        if (answer := held_out.answer(example)) and (own := example.field):
            field, age_years = (
                Field.from_values(own.grid, (own.db + offset_db).clip(0), own.scale),
                example.history.age_years,
            )
            [test] = analyse_tests([FieldTest(own.grid, own.scale, field)], (), None, [age_years])
            made = answered_estimate(answer, bundle)
            yield Pair(example.patient, name, "", made, age_years, test, ClinicTerms((own.grid, own.scale)))


def verdicts(_: Path) -> None:
    for name in ("ensemble", "rnfl"):
        pairs = [(pair, pair.test.analysis.md_db) for pair in held_out_pairs(name) if pair.test.analysis]
        estimates, random = [pair.estimated() for pair, _ in pairs], np.random.default_rng(0)
        own = [verdict_on(estimate, pair.test) for estimate, (pair, _) in zip(estimates, pairs, strict=True)]
        uncertain = np.mean([each.surprise is None for each in own])
        print(
            f"{name}: {np.mean([each.disagrees for each in own]):.1%} of {len(own)}, unsure {uncertain:.1%}"
        )
        caught: dict[int, list[bool]] = defaultdict(list)
        for one, other in random.integers(len(pairs), size=(20_000, 2)):
            if pairs[one][0].patient != pairs[other][0].patient:
                gap_db = min(15, 5 * int(abs(pairs[one][1] - pairs[other][1]) // 5))
                caught[gap_db].append(verdict_on(estimates[other], pairs[one][0].test).disagrees)
        print("  swaps caught, from a gap of", {gap: f"{np.mean(caught[gap]):.0%}" for gap in sorted(caught)})
        print(f"  10 dB or more: {np.mean(caught[10] + caught[15]):.1%}")


def contradictions(_: Path) -> None:
    from_rnfl = {(pair.patient, pair.test.test.fingerprint): pair.made for pair in held_out_pairs("rnfl")}
    both = [
        (pair.made, from_rnfl.get((pair.patient, pair.test.test.fingerprint)))
        for pair in held_out_pairs("ensemble")
    ]
    gaps_db = np.array([np.mean(one.field.db - other.field.db) for one, other in both if other])
    print(
        f"Photograph and RNFL lie 9 dB apart in {np.mean(abs(gaps_db) >= 9):.1%} of {len(gaps_db)} true pairs"
    )


def recalibration(_: Path) -> None:
    for offset_db in (0, -3, 3):
        [offer] = offers(list(held_out_pairs("ensemble", offset_db)))
        print(f"planted {offset_db} dB: {offer.recalibration.summary}. {offer.objection}")
        for figures in before_and_after(offer):
            print("  ", *figures.cells, sep="  ")


if __name__ == "__main__":
    for measure in (finding, cameras, steadiness, verdicts, contradictions, recalibration):
        if measure.__name__ in sys.argv[2:] or not sys.argv[2:]:
            measure(Path(sys.argv[1]))
