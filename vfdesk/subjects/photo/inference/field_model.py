"""Runs one bundle that estimates fields from photographs, and calibrates any model's raw field."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.history import History
from vfdesk.imaging.views import Fundus, View
from vfdesk.modelling.backend import ONCE, Array, open_backend
from vfdesk.modelling.bundle import CARD_FILE, Bundle
from vfdesk.modelling.card import CalibratedCard
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.subjects.photo.card import FUTURE, HISTORY, PHOTO_KINDS, PhotoCard
from vfdesk.subjects.photo.inference.forward import FieldForward, pooled
from vfdesk.subjects.photo.inference.history_input import HistoryInput


@dataclass(frozen=True, slots=True)
class EncodedView:
    """One encoder pass, which every history, horizon and heatmap of the photograph reuses."""

    view: View
    planes: Array
    cells: Array
    halves: Array


class CalibratedModel:
    """Turns a network's raw field into an estimate, with the intervals that its card holds."""

    def __init__(self, bundle: Bundle) -> None:
        card = bundle.card_as(CalibratedCard)
        self.bundle, self.card, self.target, self.calibration = bundle, card, card.target, card.calibration

    def calibrated(
        self, raw_db: Floats, novelty: Floats, used: Sequence[str], history: History, years_ahead: float = 0.0
    ) -> FieldEstimate:
        """Makes one estimate. `raw_db` and `novelty` have a first axis of one case."""
        if raw_db.shape != (1, len(self.target.median_db)):
            raise self.bundle.unusable(CARD_FILE)
        result = self.calibration.apply(raw_db, np.array([years_ahead]), novelty)
        typical_years = self.card.typical_age_years
        return FieldEstimate(
            field=Field.from_values(self.target.grid, self.on_grid(result.db[0]), self.target.scale),
            low_db=self.on_grid(result.low_db[0]),
            high_db=self.on_grid(result.high_db[0]),
            ms_quantiles_db=result.ms_quantiles_db[0],
            model=self.bundle.stamp,
            inputs_used=tuple(used),
            inputs_unused=tuple(key for key in history.known_items() if key not in used),
            years_ahead=years_ahead,
            notes=tuple(self._notes(history, float(self.calibration.widening(novelty)[0]))),
            normal_age_years=typical_years and typical_years + years_ahead,
            sides=self.calibration.sides,
        )

    def on_grid(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.target.grid.with_blind_spot(values)

    def _notes(self, history: History, widening: float) -> list[str]:
        notes = []
        if widening > 1:
            notes.append(
                phrase(
                    "The image is unlike those that the model learned from: its intervals reach {:.1f} "
                    "times as far toward loss as usual, and the field may be worse still.",
                    widening,
                )
            )
        ages, age_years = self.card.data.ages_years, history.age_years
        if ages and age_years is not None and not ages[0] - 1 < age_years < ages[2] + 1:
            notes.append(
                phrase(
                    "The model is untested at this age: its patients were {:.0f} to {:.0f}.", ages[0], ages[2]
                )
            )
        return notes


class FieldModel(CalibratedModel):
    card: PhotoCard

    def __init__(self, bundle: Bundle, device: str) -> None:
        card = bundle.card
        if card.architecture.kind not in PHOTO_KINDS:
            raise RefusalError(
                phrase("The model {} does not estimate a field from a photograph", card.name),
                "Choose another from `vfdesk models`",
            )
        super().__init__(bundle)
        self.kind, self.views = card.architecture.kind, card.architecture.views
        self._device = device
        self.history_input = HistoryInput(
            card.architecture.history_items, card.input_ranges, card.input_categories
        )

    @cached_property
    def forward(self) -> FieldForward:
        return FieldForward(open_backend(self.bundle, self._device), self.card.architecture, self.target.grid)

    def encode(self, fundus: Fundus, view: View) -> EncodedView:
        planes = fundus.prepared(view)
        cells = self.forward.cells(view.name, planes[None])
        return EncodedView(view, planes, cells, pooled(cells))

    def encode_views(self, fundus: Fundus, views: Sequence[View]) -> list[EncodedView]:
        """A graph's first run gains nothing from more threads, so a single estimate gives each view one."""
        encode = partial(self.encode, fundus)
        if self._device != ONCE:
            return list(map(encode, views))
        with ThreadPoolExecutor(len(views)) as pool:
            return list(pool.map(encode, views))

    def checked_novelty(self, encoded: list[EncodedView]) -> Floats:
        novelty = self.forward.novelty(halves_of(encoded))
        if not novelty[0] <= self.calibration.refused_novelty:
            raise RefusalError(
                phrase(
                    "The picture is too unlike the fundus photographs that {} learned from", self.card.name
                ),
                "Use a sharp, unedited colour photograph, or fine-tune the model on this camera's",
            )
        return novelty

    def estimate(self, encoded: list[EncodedView], history: History, years_ahead: float) -> FieldEstimate:
        novelty = self.checked_novelty(encoded)
        context = None
        used = ["image", *(["outlines"] if any(view.outlined for view in self.views) else [])]
        if self.kind == FUTURE:
            context = np.array([[years_ahead]], dtype=np.float32)
            used.append("years")
        elif self.kind == HISTORY:
            context = self.history_input.encode(history)[None]
            used += self.history_input.usable(history)
        raw_db = self.forward.field(halves_of(encoded), context)
        estimate = self.calibrated(raw_db, novelty, used, history, years_ahead)
        unused = [
            phrase("{}, so it was not used.", objection)
            for objection in self.history_input.objections(history)
        ]
        fitted = self.card.glaucoma
        glaucoma = fitted.chance(self.forward.glaucoma_logit(halves_of(encoded))) if fitted else None
        return replace(estimate, notes=(*estimate.notes, *unused), glaucoma=glaucoma)


def halves_of(encoded: list[EncodedView]) -> dict[str, Array]:
    return {one.view.name: one.halves for one in encoded}
