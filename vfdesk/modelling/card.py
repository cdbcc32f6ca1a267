"""A model's card: what it is, what it learned from, how well it does, and which files are its own.

Each kind of model has its own subclass of `Card`. No checksum covers the card, and it sets the intervals, so
the validators check that its entries fit each other.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, StringConstraints, ValidationInfo, field_validator, model_validator
from pydantic_core import to_json

from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.calibration import Calibration
from vfdesk.modelling.fingerprints import Fingerprints
from vfdesk.modelling.validation import LARGEST, require
from vfdesk.perimetry.grids import GRIDS, Grid, Scale

CARD_FORMAT = 1
OCT_DEVICE = "oct_device"  # a key of a card's `input_categories`
UNSCORED = {"unscored": True}  # the validation context of a new card, whose figures are still to come
MAX_VIEW_PX = 2048

_NUMBER_LIST = re.compile(r"\[\n([-+\d.e,\s]+)\]")
# Format 1 has all of these entries in every card, in this order. Stamps and the library's copies of adopted
# models are checksums of that text, so the entries that a kind lacks are written empty.
_FORMAT_1_EMPTY: dict[str, Any] = {
    "target": None,
    "calibration": None,
    "glaucoma": None,
    "sources": {},
    "screening": None,
    "acuity": None,
    "forecast_calibration": None,
}
_WRITTEN_LAST = ("training_patients", "checksums", "borrowed")

# No separator and no leading dot: a card can point at nothing outside its own folder and its siblings.
PlainName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9._-]*$", max_length=100)]


class TrainingData(BaseModel, frozen=True):
    credit: str
    patients: int
    eyes: int
    examples: int
    ages_years: tuple[float, float, float] | None  # youngest, median, oldest
    cameras: dict[str, int]
    diagnoses: dict[str, int]


class FieldTarget(BaseModel, frozen=True):
    pattern: str
    scale: Scale
    median_db: list[float]  # of the training set, off the blind spot: the trivial baseline

    @field_validator("pattern")
    @classmethod
    def _known_pattern(cls, pattern: str) -> str:
        if pattern not in GRIDS:
            raise ValueError(f"unknown pattern {pattern}")
        return pattern

    @property
    def grid(self) -> Grid:
        return GRIDS[self.pattern]


# Building a class's validator takes milliseconds, so it waits until a card of that class is opened.
class Card(BaseModel, frozen=True, defer_build=True):
    """The entries that every kind of model has."""

    format: Literal[1] = 1
    name: str
    version: str
    task: str
    summary: str
    evidence: Evidence
    inputs: list[str]
    input_ranges: dict[str, tuple[float, float]] = {}
    input_categories: dict[str, list[str]] = {}
    data: TrainingData
    limits: list[str]
    recipe: dict[str, Any]
    metrics: dict[str, Any]
    architecture: Architecture
    training_patients: list[Fingerprints]  # its own first, then those of the models that it started from
    checksums: dict[PlainName, str] = {}
    # Released bundles store a file once: these lie in the sibling bundle of that name.
    borrowed: dict[PlainName, PlainName] = {}

    @model_validator(mode="after")
    def _common_entries_fit(self) -> Self:
        require(self.training_patients, self.borrowed.keys() <= self.checksums.keys())
        require(all(-LARGEST < low <= high < LARGEST for low, high in self.input_ranges.values()))
        require(self.typical_age_years is None or 0 <= self.typical_age_years < 150)
        for view in self.architecture.views:
            require(re.fullmatch(r"[a-z0-9_-]{1,50}", view.name), 8 <= view.side_px <= MAX_VIEW_PX)
            require(
                view.span_boxes is None or 0 < view.span_boxes < 100, abs(view.temporal_shift_boxes) < 100
            )
        return self

    @property
    def duty(self) -> str:
        """What the model would serve for. An adopted model replaces those with the same duty."""
        return self.architecture.kind

    @property
    def typical_age_years(self) -> float | None:
        return self.data.ages_years[1] if self.data.ages_years else None

    def entries(self, *wanted: str) -> dict[str, Any]:
        """The entries as card.json has them, in its order: those that are named, or else all."""
        own = self.model_dump(mode="json", include=set(wanted) or None)
        last = {key: own.pop(key) for key in _WRITTEN_LAST if key in own}
        first = {key: own.pop(key) for key in Card.model_fields if key in own}
        empty = {key: value for key, value in _FORMAT_1_EMPTY.items() if key in wanted or not wanted}
        return first | empty | own | last

    def to_json(self) -> bytes:
        """The text of card.json: indented, but with each list of numbers on one line."""
        text = to_json(self.entries(), indent=1, inf_nan_mode="null").decode()
        return (_NUMBER_LIST.sub(lambda found: f"[{' '.join(found[1].split())}]", text) + "\n").encode()


class FieldCard(Card, frozen=True):
    """The card of a model that estimates or forecasts a visual field."""

    target: FieldTarget

    @model_validator(mode="after")
    def _target_fits_network(self) -> Self:
        require(len(self.target.median_db) == self.architecture.points == sum(~self.target.grid.blind_spot))
        return self

    @property
    def horizon_years(self) -> float:
        return self.input_ranges.get("years", (0.0, 0.0))[1]


class CalibratedCard(FieldCard, frozen=True):
    """The card of a model that estimates a field from images or OCT, with the shared kind of intervals."""

    calibration: Calibration

    @model_validator(mode="after")
    def _is_calibrated_and_scored(self, info: ValidationInfo) -> Self:
        self.calibration.check(self.architecture.points)
        # Models of one kind are ranked by this figure.
        require(info.context == UNSCORED or isinstance(self.metrics.get("mae"), int | float))
        return self
