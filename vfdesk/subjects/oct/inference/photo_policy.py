"""Runs the policy that chooses, point by point, between a photograph's field and the RNFL's."""

from dataclasses import replace

import numpy as np

from vfdesk.exams.history import History
from vfdesk.exams.scan import DatedRnfl
from vfdesk.imaging.filters import blurred
from vfdesk.modelling.backend import Array, Backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.perimetry.grids import Floats
from vfdesk.subjects.oct.card import IMAGE, OCT, RNFL
from vfdesk.subjects.oct.inference.rnfl_model import RnflModel, rnfl_field_db
from vfdesk.subjects.oct.inference.sub_model_fields import (
    Opinions,
    choice_of,
    source_bundle,
)
from vfdesk.subjects.oct.results import Fusion
from vfdesk.subjects.photo.card import FIELD
from vfdesk.subjects.photo.inference.field_model import CalibratedModel, EncodedView, FieldModel, halves_of


def photo_cues(planes: Array, novelty: Floats) -> Array:
    """Gives three numbers near 0 for each case, which respond to a hidden part, noise and blur."""
    fine, middle, coarse = (blurred(planes[:, 1], sigma_px) for sigma_px in (0.7, 1.5, 6.0))
    grain, vessels, rim = (
        np.abs(band).mean(axis=(1, 2)) + 1e-3
        for band in (planes[:, 1] - fine, fine - middle, middle - coarse)
    )
    return np.log(
        np.column_stack([novelty**2, (grain / vessels * 1.5) ** 2, (vessels / rim * 3) ** 2])
    ).astype(np.float32)


def photo_opinions(backend: Backend, image_db: Floats, cues: Array, numbers: Array) -> Opinions:
    oct_db = rnfl_field_db(backend, numbers)
    fields_db = (db.astype(np.float32) for db in (image_db, oct_db))
    return Opinions(image_db, oct_db, choice_of(backend.run("policy", *fields_db, cues, numbers)))


class PhotoPolicy(CalibratedModel):
    def __init__(self, bundle: Bundle, device: str) -> None:
        super().__init__(bundle)
        self.photo = FieldModel(source_bundle(bundle, IMAGE, FIELD), device)
        self.rnfl = RnflModel(source_bundle(bundle, OCT, RNFL), device)

    def fuse(self, encoded: list[EncodedView], dated: DatedRnfl, history: History) -> Fusion:
        from_rnfl, novelty = self.rnfl.estimate(dated, history), self.photo.checked_novelty(encoded)
        opinions = photo_opinions(
            self.rnfl.backend,
            self.photo.forward.image_field(halves_of(encoded)),
            photo_cues(encoded[0].planes[None], novelty),
            self.rnfl.numbers(dated, history),
        )
        from_photo = self.photo.estimate(encoded, History(), 0.0)
        used, choice = [*from_photo.inputs_used, *from_rnfl.inputs_used], self.on_grid(opinions.choice[0])
        soft, hard = (
            replace(
                self.calibrated(raw_db, novelty, used, history), choice=choice, glaucoma=from_photo.glaucoma
            )
            for raw_db in (opinions.soft_db, opinions.hard_db)
        )
        notes = self.rnfl.notes(dated, history)
        soft, hard = (replace(each, notes=(*each.notes, *notes)) for each in (soft, hard))
        return Fusion(soft, hard, from_photo, from_rnfl, "photograph", "RNFL")
