"""Which of the library's fields go with a photograph, to train or score a model."""

from dataclasses import dataclass
from typing import Self

from vfdesk.modelling.architecture import Kind
from vfdesk.modelling.card import Card
from vfdesk.perimetry.grids import Grid, Scale

SAME_VISIT_YEARS = 0.25


@dataclass(frozen=True, slots=True)
class Pairing:
    kind: Kind
    pattern: str | None = None  # None takes the library's commonest
    scale: Scale | None = None

    @classmethod
    def for_model(cls, card: Card) -> Self:
        kind, target = card.architecture.kind, card.target
        return cls(kind, target.pattern, target.scale) if target else cls(kind)

    def takes(self, grid: Grid, scale: Scale) -> bool:
        return (self.pattern or grid.name).upper() == grid.name and self.scale in (None, scale)

    @property
    def looks_ahead(self) -> bool:
        return self.kind == "future"
