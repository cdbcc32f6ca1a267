"""Which of the library's fields go with a model's inputs, to train or score it."""

from dataclasses import dataclass
from typing import Self

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.modelling.card import Card, FieldCard
from vfdesk.modelling.model_kind import kind_named
from vfdesk.perimetry.grids import Grid, Scale

SAME_VISIT_YEARS = 0.25


@dataclass(frozen=True, slots=True)
class Pairing:
    kind: str  # the name of a `ModelKind`
    pattern: str | None = None  # None takes the library's commonest
    scale: Scale | None = None
    limits: ReliabilityLimits = ReliabilityLimits.STANDARD

    @classmethod
    def for_model(cls, card: Card, limits: ReliabilityLimits = ReliabilityLimits.STANDARD) -> Self:
        kind = card.architecture.kind
        if isinstance(card, FieldCard):
            return cls(kind, card.target.pattern, card.target.scale, limits)
        return cls(kind, limits=limits)

    def takes(self, grid: Grid, scale: Scale) -> bool:
        return (self.pattern or grid.name).upper() == grid.name and self.scale in (None, scale)

    @property
    def looks_ahead(self) -> bool:
        return kind_named(self.kind).looks_ahead
