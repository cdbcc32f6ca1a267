"""One example's opinions in every trial. A fold's network and a finished bundle both answer through these."""

from dataclasses import dataclass

import numpy as np

from vfdesk.imaging.views import Fundus
from vfdesk.modelling.backend import Array, Backend
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.oct.card import BSCAN, INFRARED
from vfdesk.subjects.oct.inference.photo_policy import photo_cues, photo_opinions
from vfdesk.subjects.oct.inference.ring_model import RingForward
from vfdesk.subjects.oct.inference.rnfl_model import rnfl_numbers, thicknesses_um
from vfdesk.subjects.oct.inference.sub_model_fields import Opinions
from vfdesk.subjects.oct.training import spoiled_sources as trials
from vfdesk.subjects.oct.training.cohort import PolicyExample, RingExample
from vfdesk.subjects.photo.inference.forward import FieldForward, pooled


@dataclass(frozen=True, slots=True)
class PhotoCopies:
    """What the photograph's model makes of it, and of each spoilt copy."""

    raw_db: Floats
    novelty: Floats
    cues: Array


def photo_copies(forward: FieldForward, fundus: Fundus, checksum: str) -> PhotoCopies:
    copies = [fundus, *trials.spoilt_photographs(fundus, trials.generator_for(checksum))]
    planes = {view.name: np.stack([c.prepared(view) for c in copies]) for view in forward.architecture.views}
    halves = {name: pooled(forward.cells(name, stack)) for name, stack in planes.items()}
    novelty = forward.novelty(halves)
    return PhotoCopies(forward.image_field(halves), novelty, photo_cues(next(iter(planes.values())), novelty))


def policy_trials(
    backend: Backend, copies: PhotoCopies, example: PolicyExample, age_years: float | None
) -> Opinions:
    rng, values_um = (
        trials.generator_for(f"RNFL {example.image_checksum}"),
        thicknesses_um(example.dated.rnfl),
    )
    spoilt_um = [trials.spoilt_rnfl_um(values_um, trial, rng) for trial in trials.RNFL_TRIALS]
    numbers = np.stack([rnfl_numbers(each_um, age_years) for each_um in (values_um, *spoilt_um)])
    photo = trials.IMAGE_COPY
    return photo_opinions(backend, copies.raw_db[photo], copies.cues[photo], numbers[trials.OCT_COPY])


def ring_trials(forward: RingForward, planes: Array, example: RingExample) -> tuple[Opinions, Answers]:
    """The opinions in every trial, with each image's novelty and where each point's occlusion peaks."""
    rng = trials.generator_for(example.file_checksums[0])
    infrared, bscan = (
        forward.cells(view, trials.spoilt_images(own, rng))
        for view, own in zip((INFRARED, BSCAN), planes, strict=True)
    )
    return forward.opinions(infrared[trials.IMAGE_COPY], bscan[trials.OCT_COPY]), {
        "image_novelty": forward.novelty(INFRARED, infrared[:1])[0],
        "oct_novelty": forward.novelty(BSCAN, bscan[:1])[0],
        "peaks_deg": forward.peaks_deg(planes[1]),
    }
