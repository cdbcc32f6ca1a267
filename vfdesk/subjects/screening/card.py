"""The two kinds of screening model, their card, and how raw answers become intervals and chances."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator

from vfdesk.modelling.card import Card
from vfdesk.modelling.model_kind import ModelKind
from vfdesk.modelling.training.recipe import Recipe, TaskSpec
from vfdesk.modelling.validation import has_shape, require
from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats
from vfdesk.perimetry.logistic import sigmoid
from vfdesk.perimetry.norms import LEVELS_PERCENT, NORMAL_LEVEL
from vfdesk.subjects.screening.declaration import DECLARATION

SCREENING, PROGRESSION = "screening", "screening-progression"
VARIANTS = ("synthesised", "real", "both")  # whose answers a model learns from

MAP_LEVELS = np.array([*LEVELS_PERCENT, NORMAL_LEVEL])  # a map's classes, the deepest first
MAP_POINTS = int((~GRID_24_2.blind_spot).sum())


@dataclass(frozen=True, slots=True)
class Quantity:
    """A network works in `unit`s from `centre`, so that its targets are alike in size."""

    name: str
    centre: float
    unit: float
    lowest: float = -np.inf
    highest: float = np.inf


@dataclass(frozen=True, slots=True)
class Outputs:
    """A network's outputs: the quantities, their reach down and up, and logits of chances and of maps."""

    quantities: tuple[Quantity, ...]
    chances: tuple[str, ...]
    maps: tuple[str, ...]
    hidden: int
    point_weight: float = 1.0  # of each single answer, beside their count: less of it learns less noise

    @property
    def names(self) -> list[str]:
        return [quantity.name for quantity in self.quantities]

    @property
    def answered(self) -> list[str]:
        return [*self.names, *self.chances, *self.maps]

    @property
    def sizes(self) -> list[int]:
        return [*[len(self.quantities)] * 3, len(self.chances), len(self.maps) * MAP_POINTS * len(MAP_LEVELS)]

    def column(self, attribute: str) -> Floats:
        return np.array([getattr(quantity, attribute) for quantity in self.quantities])


OUTPUTS = {
    SCREENING: Outputs(
        (Quantity("md", -4, 5, lowest=-35), Quantity("psd", 4, 4, lowest=0), Quantity("vfi", 90, 15, 0, 100)),
        ("hemifield_outside",),
        maps=("td", "pd"),
        hidden=128,
    ),
    PROGRESSION: Outputs(
        (Quantity("md_slope", 0, 0.6), Quantity("vfi_slope", 0, 1.8)),
        ("md_fast", "vfi_fast"),
        maps=(),
        hidden=16,
        point_weight=0.25,
    ),
}


def network_inputs(seen: Flags, ages_years: Floats) -> Floats:
    """Each row has a 1 for each missed point, and then the age."""
    return np.column_stack([~seen, (ages_years - 60) / 30])


Arrays = dict[str, Floats]  # one row for each case


def decoded(raw: Floats, outputs: Outputs) -> Arrays:
    """Splits raw answers, in the quantities' own units. A map point's class is the median of its chances."""
    values, below, above, logits, maps = np.split(raw.astype(float), np.cumsum(outputs.sizes)[:-1], axis=1)
    unit = outputs.column("unit")
    values = np.clip(outputs.column("centre") + unit * values, *_bounds(outputs))
    found = {"values": values, "below": unit * below, "above": unit * above, "logits": logits}
    if outputs.maps:
        maps = maps.reshape(len(raw), len(outputs.maps), MAP_POINTS, len(MAP_LEVELS))
        running = np.exp(maps - maps.max(axis=3, keepdims=True)).cumsum(axis=3)
        found["classes"] = (running < running[..., -1:] / 2).sum(axis=3)
    return found


def _bounds(outputs: Outputs) -> tuple[Floats, Floats]:
    return outputs.column("lowest"), outputs.column("highest")


class ScreeningCalibration(BaseModel, frozen=True):
    below_factors: list[float]  # for each quantity: stretches the reach that the network gives
    above_factors: list[float]
    highest_logits: list[float]  # for each chance: too few eyes lie beyond to vouch for more
    logit_slopes: list[float]  # Platt's scaling
    logit_offsets: list[float]

    def apply(self, found: Arrays, outputs: Outputs) -> Arrays:
        values = found["values"]
        logits = np.minimum(found["logits"], self.highest_logits) * self.logit_slopes + self.logit_offsets
        return {
            "values": values,
            "low": np.clip(values - found["below"] * self.below_factors, *_bounds(outputs)),
            "high": np.clip(values + found["above"] * self.above_factors, *_bounds(outputs)),
            "chances": sigmoid(logits),
        }


class ScreeningEntries(BaseModel, frozen=True, extra="allow"):
    """What a screening model's card holds besides the usual. One of 0.1.0 has more, and keeps its text."""

    calibration: ScreeningCalibration


class ScreeningCard(Card, frozen=True):
    screening: ScreeningEntries

    @property
    def outputs(self) -> Outputs:
        return OUTPUTS[self.architecture.kind]

    @model_validator(mode="after")
    def _calibration_fits_outputs(self) -> Self:
        fitted = self.screening.calibration
        factors = [fitted.below_factors, fitted.above_factors]
        logits = [fitted.highest_logits, fitted.logit_slopes, fitted.logit_offsets]
        require("age" in self.input_ranges, has_shape(logits, 3, len(self.outputs.chances)))
        require(has_shape(factors, 2, len(self.outputs.quantities)) and np.min(factors) >= 0)
        return self


@dataclass(frozen=True, slots=True)
class ScreeningRecipe(Recipe):
    batch_size: int = 128
    peak_rate: float = 6e-3
    backbone: str = ""
    variant: str = VARIANTS[0]
    neighbour_share: float = 0.2  # of synthesised answers that come from the eye's neighbouring test
    most_wrong_share: float = 0.1


def _kind(name: str, spec: TaskSpec) -> ModelKind:
    return ModelKind(
        name=name,
        card=ScreeningCard,
        tasks={name: spec},
        family="vfdesk.subjects.screening.training.family:ScreeningFamily",
        wording="vfdesk.subjects.screening.clinic.figures:WORDING",
        network="vfdesk.subjects.screening.network:screening_parts",
        training_task="vfdesk.subjects.screening.training.task:ScreeningTask",
        options=DECLARATION.training_options,
        adapt_recipe="vfdesk.subjects.screening.training.family:with_variant",
        form_rows="vfdesk.subjects.screening.ui.training_options:option_rows",
        library_cohort="vfdesk.subjects.screening.clinic.cohort:screening_cohort",
        plots="vfdesk.subjects.screening.plots.evaluation:screening_plots",
    )


KINDS = (
    _kind(
        SCREENING,
        TaskSpec("The full field's indices and maps from a screening test", ScreeningRecipe(epochs=20)),
    ),
    _kind(
        PROGRESSION,
        TaskSpec(
            "How fast the field has been changing, from a screening test",
            ScreeningRecipe(epochs=12, neighbour_share=0.5),
        ),
    ),
)
