"""Which of the library's fields go with a photograph, to train or score a model."""

from dataclasses import dataclass
from typing import Self

from vfdesk.inference.card import Card
from vfdesk.perimetry.grids import Scale

SAME_VISIT_YEARS = 0.25


@dataclass(frozen=True, slots=True)
class Pairing:
    pattern: str | None = None  # None takes the library's commonest
    scale: Scale | None = None
    looks_ahead: bool = False

    @classmethod
    def for_model(cls, card: Card) -> Self:
        if card.target is None:
            return cls()
        return cls(card.target.pattern, card.target.scale, card.architecture.kind == "future")
