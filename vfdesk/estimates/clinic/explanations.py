"""Explanations and outlines of the library's photographs."""

from dataclasses import dataclass

from PIL import Image

from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.explanation import Explanation
from vfdesk.imaging.outlines import Outlines
from vfdesk.library.library import Library
from vfdesk.library.records import StoredPhotograph
from vfdesk.progress import Progress


@dataclass(frozen=True, slots=True)
class ExplainedPhotograph:
    photograph: StoredPhotograph
    image: Image.Image
    estimate: FieldEstimate  # from the photograph alone: the one that the maps explain
    heatmaps: Explanation
    outlines: Outlines | RefusalError


def explain(estimator: LibraryEstimator, photograph: StoredPhotograph) -> ExplainedPhotograph:
    from vfdesk.subjects.photo.inference.heatmaps import heatmaps

    examined = estimator.examine(photograph)
    outlines: Outlines | RefusalError
    try:
        outlines = examined.outlines
    except RefusalError as refusal:
        outlines = refusal
    return ExplainedPhotograph(
        photograph, examined.fundus.retina.image, examined.estimate(), heatmaps(examined), outlines
    )


def occlude(estimator: LibraryEstimator, photograph: StoredPhotograph, progress: Progress) -> Explanation:
    from vfdesk.subjects.photo.inference.occlusion import occlusion

    return occlusion(estimator.examine(photograph), progress)


def save_outlines(library: Library, photograph: StoredPhotograph, outlines: Outlines | None) -> None:
    """Saves corrected outlines. None goes back to the model's own."""
    if outlines:
        outlines.check()
    library.examinations.set_outlines(
        photograph.key, outlines.to_json() if outlines else None, photograph.outlines
    )
