"""Runs both screening models, for the present field and for its past, and explains their estimates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.screening import Archetype, Estimated, ScreeningExplanation, ScreeningResult, ScreeningTest
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase
from vfdesk.subjects.screening.card import OUTPUTS, network_inputs
from vfdesk.subjects.screening.inference.atlas import archetype_name
from vfdesk.subjects.screening.inference.model import ScreeningModel

_SYNTHESISED = (
    "These answers were SYNTHESISED from a measured field: the patient took no screening test, "
    "and agreement with that field is flattered."
)
_NO_MISS = "A test without a miss does not rule out glaucoma: loss can be shallow, or lie between its points."
_BEYOND_RANGE = (
    "Nearly nothing was seen, and the test cannot measure such depth: go by the intervals. "
    "A blind eye gives the same answers, and can lie beyond them."
)
_EXTENDED = (
    "No test that the count's look-up was fitted on missed as many points, so its answers are a guess."
)
_DERIVED = "The estimates rest on answers synthesised from 24-2 fields, and do not replace a full field."


class Screener:
    def __init__(self, chosen: Sequence[str] = (), device: str = "auto", serving: Serving = RELEASED) -> None:
        """Each chosen model takes the place of the one that serves for its task."""
        models = [ScreeningModel(serving.find(name), device) for name in chosen]
        by_kind: dict[str, ScreeningModel] = {model.bundle.card.architecture.kind: model for model in models}
        self.present, self.past = (
            by_kind.get(kind) or ScreeningModel(serving.required(kind), device) for kind in OUTPUTS
        )
        evidence = {model.bundle.card.evidence for model in (self.present, self.past)}
        if Evidence.SIMULATED in evidence:
            raise RefusalError(
                "A simulated model says nothing of real screening tests", "Choose another model"
            )
        self._evidence_notes = (_DERIVED,) if Evidence.DERIVED in evidence else ()

    def check(self, test: ScreeningTest) -> None:
        if refusal := self.present.age_refusal(test.age_years):
            raise refusal

    def screen(self, tests: Sequence[ScreeningTest]) -> list[ScreeningResult]:
        """Estimates from tests that have passed `check`."""
        if not tests:
            return []
        shares = self.present.atlas.shares(np.array([test.seen for test in tests]))
        parts = zip(tests, self.present.estimate(tests), self.past.estimate(tests), shares, strict=True)
        return [
            ScreeningResult(test, present, past, own, self._notes(test, present.beyond_range))
            for test, present, past, own in parts
        ]

    def _notes(self, test: ScreeningTest, beyond_range: bool) -> tuple[str, ...]:
        applies = {
            _BEYOND_RANGE: beyond_range,
            _SYNTHESISED: test.synthesised,
            _NO_MISS: not test.missed,
            _EXTENDED: self.present.extends_look_up(test) or self.past.extends_look_up(test),
        }
        notes = (*filter(applies.get, applies), *self._evidence_notes)
        if not self.past.by_count.all() and (refusal := self.past.age_refusal(test.age_years)):
            notes += (
                phrase("{}, so the slopes and their chances are for the nearest age in it.", refusal.cause),
            )
        return notes

    def explain(self, screened: ScreeningResult) -> ScreeningExplanation:
        test, atlas = screened.test, self.present.atlas
        importance = np.array(self.past.bundle.card.metrics["md_slope_importance"])
        return ScreeningExplanation(
            self.present.flip_changes(test) | self.past.flip_changes(test),
            importance,
            tuple(map(_archetype, atlas.archetypes, self.present.bundle.card.metrics["archetypes"])),
            atlas.xy,
            atlas.md_db,
            atlas.place(network_inputs(test.seen[None], np.array([test.age_years]))),
        )


def _archetype(missed: Floats, decline: dict[str, Any]) -> Archetype:
    interval = decline["difference_interval"]
    difference = Estimated(decline["difference"], *interval) if interval else None
    return Archetype(archetype_name(missed), missed, decline["slope_above"], difference)
