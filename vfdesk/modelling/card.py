"""A model's card: what it is, what it learned from, how well it does, and which files are its own."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, StringConstraints, field_validator

from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.architecture import DUTIES, Architecture
from vfdesk.modelling.calibration import Calibration, GlaucomaCalibration
from vfdesk.modelling.fingerprints import Fingerprints
from vfdesk.perimetry.grids import GRIDS, Grid, Scale
from vfdesk.subjects.acuity.card import AcuityEntries
from vfdesk.subjects.forecast.card import ForecastCalibration
from vfdesk.subjects.screening.card import ScreeningEntries

CARD_FORMAT = 1
OCT_DEVICE = "oct_device"  # a key of a card's `input_categories`
_NUMBER_LIST = re.compile(r"\[\n([-+\d.e,\s]+)\]")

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


class Card(BaseModel, frozen=True):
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
    target: FieldTarget | None = None
    calibration: Calibration | None = None
    glaucoma: GlaucomaCalibration | None = None
    sources: dict[str, Calibration] = {}  # of each of a policy's sub-models on its own
    screening: ScreeningEntries | None = None
    acuity: AcuityEntries | None = None
    forecast_calibration: ForecastCalibration | None = None
    training_patients: list[Fingerprints]  # its own first, then those of the models that it started from
    checksums: dict[PlainName, str] = {}
    # Released bundles store a file once: these lie in the sibling bundle of that name.
    borrowed: dict[PlainName, PlainName] = {}

    def to_json(self) -> bytes:
        """Indented, but with each list of numbers on one line."""
        text = self.model_dump_json(indent=1)
        return (_NUMBER_LIST.sub(lambda found: f"[{' '.join(found[1].split())}]", text) + "\n").encode()

    @property
    def duty(self) -> str:
        """What it would serve for. An adopted model replaces those with the same duty."""
        kind, target = self.architecture.kind, self.target
        field = f"{target.scale.value} {target.pattern}" if target else ""
        devices = ", ".join(sorted(map(str.casefold, self.input_categories.get(OCT_DEVICE, []))))
        return DUTIES.get(kind, kind).format(field=field, devices=devices).strip()

    @property
    def typical_age_years(self) -> float | None:
        return self.data.ages_years[1] if self.data.ages_years else None

    @property
    def history_items(self) -> list[str]:
        return [name for name in self.inputs if name in self.architecture.history_items]

    @property
    def horizon_years(self) -> float:
        return self.input_ranges.get("years", (0.0, 0.0))[1]
