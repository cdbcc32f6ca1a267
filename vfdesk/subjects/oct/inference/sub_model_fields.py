"""Two sub-models' fields and the policy's choice between them, for training and for estimates."""

from dataclasses import dataclass, replace

import numpy as np

from vfdesk.exams.estimate import FieldEstimate
from vfdesk.modelling.backend import Array
from vfdesk.modelling.bundle import Bundle
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.logistic import sigmoid
from vfdesk.subjects.oct.card import PolicyCard
from vfdesk.subjects.oct.results import Fusion


@dataclass(frozen=True, slots=True, eq=False)
class Opinions:
    """Uncalibrated fields and the choice between them. The last axis is the points off the blind spot."""

    image_db: Floats
    oct_db: Floats
    choice: Floats  # from 0 for the image to 1 for the OCT

    @property
    def soft_db(self) -> Floats:
        return self.image_db + self.choice * (self.oct_db - self.image_db)

    @property
    def hard_db(self) -> Floats:
        return np.where(self.choice > 0.5, self.oct_db, self.image_db)


def choice_of(logits: Array) -> Floats:
    return sigmoid(logits.astype(float))


def source_bundle(bundle: Bundle, source: str, kind: str) -> Bundle:
    """Presents one sub-model of a policy as a model of its own, with the intervals that it has alone."""
    card = bundle.card_as(PolicyCard)
    update = {"architecture": replace(card.architecture, kind=kind), "calibration": card.sources[source]}
    return Bundle(bundle.folder, card.model_copy(update=update))


def with_notes(fusion: Fusion, *notes: str, sources_conflict: bool = False) -> Fusion:
    def noted(estimate: FieldEstimate) -> FieldEstimate:
        return replace(estimate, notes=(*notes, *estimate.notes), sources_conflict=sources_conflict)

    return replace(fusion, soft=noted(fusion.soft), hard=noted(fusion.hard))
