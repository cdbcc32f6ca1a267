"""All that a grader may know. No type here can hold a patient, a model or the kind of a field."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.scales import MAX_TEXT_LENGTH, GradingScale, ScaleKind
from vfdesk.perimetry.grids import GRIDS, Floats, Grid, Scale
from vfdesk.phrases import phrase

# Estimates seldom pass what a healthy eye sees, so a higher value would give a measurement away.
CEILINGS_DB = {Scale.HUMPHREY: 35, Scale.OCTOPUS: 30}
CEILING_DB = max(CEILINGS_DB.values())

UNGRADABLE = -1  # in the place of a grade, on any scale

MaskedField = tuple[int, ...]  # whole decibels off the blind spot, in right-eye form
Picture = tuple[MaskedField, ...]  # one field, or A and B


def masked(values_db: Floats, ceiling_db: int = CEILING_DB) -> MaskedField:
    """Rounds and clips a field, so that measured and estimated ones look alike. Not seen becomes 0 dB."""
    return tuple(np.clip(values_db, 0, ceiling_db).round().astype(int).tolist())


class Phase(StrEnum):
    GRADING = "grading"
    ADJUDICATION = "adjudication"
    UNMASKED = "unmasked"
    REPLACED = "replaced"  # of a seat alone: no round is in this phase, so the seat never grades again


class Guess(StrEnum):
    """What a grader takes a field for. In a pair, the guess is about field A."""

    MEASURED = "measured"
    ESTIMATED = "estimated"


@dataclass(frozen=True, slots=True)
class Answer:
    grade: int | None = None
    guess: Guess | None = None
    flagged: bool = False
    comment: str = ""


@dataclass(frozen=True, slots=True)
class Protocol:
    """What is shown and asked, the same for every item of a round."""

    scale: GradingScale
    pattern: str
    decibels: Scale
    shows_values: bool = False
    asks_guess: bool = True

    @property
    def grid(self) -> Grid:
        return GRIDS[self.pattern]

    @property
    def is_paired(self) -> bool:
        return self.scale.kind is ScaleKind.PAIRED

    def check(self, answer: Answer) -> None:
        if answer.grade is not None and not UNGRADABLE <= answer.grade < len(self.scale.grades):
            raise RefusalError("A grade is not on this round's scale", "Use one of the scale's grades")
        if len(answer.comment) > MAX_TEXT_LENGTH or "\0" in answer.comment:
            raise RefusalError(
                phrase("A comment is plain text of at most {} characters", MAX_TEXT_LENGTH), "Shorten it"
            )

    def to_json(self) -> dict[str, Any]:
        kind = {"pattern": self.pattern, "decibels": self.decibels.value}
        asked = {"shows_values": self.shows_values, "asks_guess": self.asks_guess}
        return {"scale": self.scale.to_json(), **kind, **asked}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        scale, decibels = GradingScale.from_json(stored["scale"]), Scale(stored["decibels"])
        return cls(scale, stored["pattern"], decibels, stored["shows_values"], stored["asks_guess"])


@dataclass(frozen=True, slots=True)
class Seat:
    """One person's place in a round. A senior grader who also graded has a second seat, to adjudicate."""

    key: int
    name: str
    phase: Phase  # the phase in which this seat grades
    away: bool  # its items are out in a package
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Round:
    key: int
    name: str
    phase: Phase
    protocol: Protocol
    senior: str  # empty without one
    majority_decides: bool  # else every disagreement goes to the senior
    started_at: dt.datetime
    unmasked_at: dt.datetime | None
    seats: tuple[Seat, ...]
    accepts_lone_grades: bool = False  # as final; it is decided on unmasking

    def seat(self, grader: str) -> Seat:
        """That person's seat in the present phase."""
        self.check_open()
        open_seats = [seat for seat in self.seats if seat.phase is self.phase]
        for seat in open_seats:
            if seat.name.casefold() == grader.strip().casefold():
                return seat
        names = ", ".join(seat.name for seat in open_seats)
        raise RefusalError(
            phrase("{} has nothing to grade in {}", grader, self.name), phrase("Name one of: {}", names)
        )

    def work_left(self) -> list[str]:
        """What would stay undone if the present phase ended now, in sentences."""
        return [
            f"The package of {seat.name} is out"
            if seat.away
            else f"{seat.name} has graded {seat.done} of {seat.total}"
            for seat in self.seats
            if seat.phase is self.phase and (seat.away or seat.done < seat.total)
        ]

    def check_open(self) -> None:
        if self.phase is Phase.UNMASKED:
            raise RefusalError(
                phrase("{} has been unmasked, which ended its grading", self.name), "Start a new round"
            )


@dataclass(frozen=True, slots=True)
class Assignment:
    """One seat's work, by position in that seat's own order."""

    round_name: str
    grader: str
    protocol: Protocol
    pictures: Mapping[int, Picture]
    answers: Mapping[int, Answer]
    opinions: Mapping[int, tuple[Answer, ...]] = field(default_factory=dict)  # the graders', for the senior
