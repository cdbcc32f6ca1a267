"""Runs either screening model."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.screening import Estimated, ScreeningEstimate, ScreeningTest
from vfdesk.modelling.backend import open_backend
from vfdesk.modelling.bundle import Bundle
from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats
from vfdesk.perimetry.indices import PATTERN_DEVIATION_FLOOR_DB
from vfdesk.perimetry.screening import POINTS
from vfdesk.phrases import phrase
from vfdesk.subjects.screening.card import MAP_LEVELS, Arrays, ScreeningCard, decoded, network_inputs
from vfdesk.subjects.screening.inference.atlas import Atlas
from vfdesk.subjects.screening.inference.look_up import LookUp, served

NEARLY_NOTHING_SEEN = 4  # points, or fewer


def each_flipped(seen: Flags) -> Flags:
    """Gives, for each test, the 28 tests that differ from it in one answer."""
    return (seen[:, None] ^ np.eye(POINTS, dtype=bool)).reshape(-1, POINTS)


class ScreeningModel:
    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        card = bundle.card
        if not isinstance(card, ScreeningCard):
            raise RefusalError(
                phrase("The model {} does not read screening tests", card.name),
                "Choose a model of the task screening or screening-progression",
            )
        self.bundle, self.outputs, self.entries = bundle, card.outputs, card.screening
        self.look_up, self.by_count = LookUp.of(bundle, self.outputs)
        self._backend = open_backend(bundle, device)

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas.of(self.bundle)

    def age_refusal(self, age_years: float | None) -> RefusalError | None:
        youngest, oldest = self.bundle.card.input_ranges["age"]
        if age_years is None:
            return RefusalError("The age is missing", "Give it, or the dates of birth and of the test")
        if not youngest <= age_years < oldest + 1:
            return RefusalError(
                phrase(
                    "An age of {} is outside the range of the model {}, {:g} to {:g} years",
                    int(age_years),
                    self.bundle.card.name,
                    youngest,
                    oldest,
                ),
                "Check the age, or measure a full field",
            )
        return None

    def uncalibrated(self, seen: Flags, ages_years: Floats) -> Arrays:
        """Runs the network. An age outside the model's range counts as the nearest inside it."""
        youngest, oldest = self.bundle.card.input_ranges["age"]
        inputs = network_inputs(seen, ages_years.clip(youngest, oldest + 1))
        raw = self._backend.run("screening", inputs.astype(np.float32))
        return decoded(raw.astype(float), self.outputs)

    def _served(self, seen: Flags, ages_years: Floats) -> Arrays:
        raw = self.uncalibrated(seen, ages_years)
        found = raw | self.entries.calibration.apply(raw, self.outputs)
        return (
            served(found, self.look_up.answers(seen), self.by_count, self.outputs) if self.look_up else found
        )

    def extends_look_up(self, test: ScreeningTest) -> bool:
        """Whether the look-up answers, though no test that it was fitted on missed as many points."""
        return bool(self.look_up and self.by_count.any() and not self.look_up.tests[test.missed :].any())

    def estimate(self, tests: Sequence[ScreeningTest]) -> list[ScreeningEstimate]:
        found = self._served(np.array([t.seen for t in tests]), np.array([t.age_years for t in tests]))
        by_count = frozenset(compress(self.outputs.answered, self.by_count))
        triples = np.stack([found[key] for key in ("values", "low", "high")], axis=2).tolist()
        estimates = []
        for case, chances in enumerate(found["chances"].tolist()):
            values = {name: Estimated(*t) for name, t in zip(self.outputs.names, triples[case], strict=True)}
            td, pd = _maps(found["classes"][case], values["md"].value) if self.outputs.maps else (None, None)
            named = dict(zip(self.outputs.chances, chances, strict=True))
            beyond_range = "md" in values and int(tests[case].seen.sum()) <= NEARLY_NOTHING_SEEN
            pd = None if beyond_range else pd
            estimates.append(
                ScreeningEstimate(values, named, td, pd, self.bundle.stamp, by_count, beyond_range)
            )
        return estimates

    def flip_changes(self, test: ScreeningTest) -> dict[str, Floats]:
        """Gives, for each quantity, how far the other answer at each point would move it."""
        seen = np.vstack([test.seen, each_flipped(test.seen[None])])
        values = self._served(seen, np.full(len(seen), test.age_years))["values"]
        return dict(zip(self.outputs.names, (values[1:] - values[0]).T, strict=True))


def _maps(classes: Floats, md_db: float) -> tuple[Floats, Floats | None]:
    td, pd = map(GRID_24_2.with_blind_spot, MAP_LEVELS[classes.astype(int)])
    return td, pd if md_db >= PATTERN_DEVIATION_FLOOR_DB else None
