"""Checks that heatmaps show what the model uses, and how they agree with anatomy."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.explanation import Explanation
from vfdesk.formats.checksums import file_checksum
from vfdesk.imaging.cutout import Cutout
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import patients_known
from vfdesk.modelling.training.held_out import Answers, stacked
from vfdesk.modelling.training.progress import Progress, Report, silently
from vfdesk.modelling.training.weight_file import tensor_places
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto, PhotoEstimator
from vfdesk.subjects.photo.inference.field_model import FieldModel
from vfdesk.subjects.photo.inference.heatmaps import heatmaps
from vfdesk.subjects.photo.inference.occlusion import masked_changes_db
from vfdesk.subjects.photo.training.cohort import PhotoExample

_MASK_SIDE_BOXES = 0.28  # two thirds of a disc's width
_POINTS_MASKED = 4  # in each photograph
# One shuffle leaves its own pattern on every eye, so a single one would be a sample of one.
_SHUFFLES = 8


def check_explanations(
    bundle: Bundle, examples: Sequence[PhotoExample], device: str = "auto", report: Report = silently
) -> dict[str, Any]:
    """Checks the heatmaps of each eye's first photograph."""
    firsts = list({(example.patient, example.eye): example for example in reversed(examples)}.values())
    estimator, generator = PhotoEstimator(str(bundle.folder.resolve()), device), np.random.default_rng(0)
    checked, singles = [], []
    per_shuffle = -(-len(firsts) // _SHUFFLES)
    with tempfile.TemporaryDirectory() as folder:
        for done, example in enumerate(firsts):
            if done % per_shuffle == 0:
                own = Path(tempfile.mkdtemp(dir=folder))
                shuffled = FieldModel(_with_shuffled_weights(bundle, own, generator), device)
            try:
                photo = example.photograph()
                examined = estimator.examine(photo, example.eye, example.box(photo))
                singles.append(_check(examined, shuffled, generator))
                checked.append(example)
            except RefusalError:
                continue  # the evaluation itself reports refused photographs
            finally:
                report(Progress("Checking heatmaps", done + 1, len(firsts)))
    if not checked:
        raise RefusalError("No photograph of the cohort can be explained", "Check it with `vfdesk predict`")
    return _summary(checked, stacked(singles)) | {
        "training_patients": len(patients_known(checked, bundle.card.training_patients))
    }


def _check(examined: EncodedPhoto, shuffled: FieldModel, generator: np.random.Generator) -> Answers:
    explanation = heatmaps(examined)
    counted = np.flatnonzero(~explanation.grid.blind_spot)
    maps_db, heights = explanation.maps_db[counted], explanation.grid.xy_deg[counted, 1]
    noise = heatmaps(examined, shuffled).maps_db[counted]
    peaks_above = np.array([explanation.peak_angle_deg(map_db) < 180 for map_db in maps_db])
    return {
        "masked_db": _masking(examined, explanation, maps_db, generator),
        "shuffled_correlation": _correlations(maps_db, noise).mean(),
        "shuffled_strength_correlation": _correlations(np.abs(maps_db), np.abs(noise)).mean(),
        "superior_points_below": (~peaks_above[heights > 0]).mean(),
        "inferior_points_above": peaks_above[heights < 0].mean(),
        "any_point_above": peaks_above[heights != 0].mean(),
    }


def _masking(
    examined: EncodedPhoto, explanation: Explanation, maps_db: Any, generator: np.random.Generator
) -> Floats:
    """How far a point moves under a mask at its peak, anywhere in view, and anywhere in the disc's box."""
    box, canvas = explanation.box, explanation.canvas
    points = generator.choice(len(maps_db), _POINTS_MASKED, replace=False)
    # Drawn from the circle in the canvas, as its corners are black.
    angles, radii = generator.uniform(0, 2 * np.pi, len(points)), np.sqrt(generator.uniform(size=len(points)))
    anywhere = canvas.to_photo(
        0.5 + 0.45 * radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    )
    in_box = (box.centre_x, box.centre_y) + generator.uniform(-0.5, 0.5, (len(points), 2)) * box.side
    centres = np.concatenate([[explanation.peak(maps_db[point]) for point in points], anywhere, in_box])
    changes_db = masked_changes_db(examined, [Cutout(x, y, _MASK_SIDE_BOXES * box.side) for x, y in centres])
    return np.abs(changes_db[np.arange(len(centres)), np.tile(points, 3)]).reshape(3, -1).mean(axis=1)


def _correlations(first: Any, second: Any) -> Floats:
    one, other = (maps.reshape(len(maps), -1) - maps.mean(axis=(1, 2))[:, None] for maps in (first, second))
    return (one * other).sum(axis=1) / (np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1) + 1e-12)


def _summary(examples: Sequence[PhotoExample], answers: Answers) -> dict[str, Any]:
    bootstrap = PatientBootstrap.of(examples)
    at_peak, anywhere, in_box = answers["masked_db"].T
    figures = {
        "masked_peak_db": at_peak,
        "masked_anywhere_db": anywhere,
        "masked_in_disc_box_db": in_box,
        "shuffled_correlation": answers["shuffled_correlation"],
        "shuffled_strength_correlation": answers["shuffled_strength_correlation"],
        "superior_points_peak_below_share": answers["superior_points_below"],
        "superior_points_chance": 1 - answers["any_point_above"],
        "inferior_points_peak_above_share": answers["inferior_points_above"],
        "inferior_points_chance": answers["any_point_above"],
    }
    return {"eyes": len(examples), "patients": bootstrap.patients, **bootstrap.mean_entries(figures)}


def _with_shuffled_weights(bundle: Bundle, folder: Path, generator: np.random.Generator) -> Bundle:
    """Copies a model with each weight matrix shuffled, so the signal keeps its size and loses its sense."""
    checksums = {}
    for name in bundle.card.checksums:
        path = Path(shutil.copyfile(bundle.verified(name), folder / name))
        if name.startswith(("encoder-", "head-")) and name.endswith(".safetensors"):
            _shuffle_in_place(path, generator)
        checksums[name] = file_checksum(path)
    return Bundle(folder, bundle.card.model_copy(update={"checksums": checksums, "borrowed": {}}))


def _shuffle_in_place(path: Path, generator: np.random.Generator) -> None:
    """The graph points at byte offsets, so the file's layout has to stay as it is."""
    content = bytearray(path.read_bytes())
    for tensor in tensor_places(path).values():
        if len(tensor.shape) > 1:
            generator.shuffle(np.frombuffer(memoryview(content)[tensor.start : tensor.end], dtype=np.float16))
    path.write_bytes(content)
