"""A measured acuity, and its notations: logMAR = −log₁₀(decimal), and letters = 85 − 50 × logMAR."""

import hashlib
import math
from dataclasses import dataclass
from enum import Enum
from typing import Self

from vfdesk.phrases import joined, phrase

MOST_LETTERS = 100
LOGMAR_PER_LETTER = 0.02

_LETTERS_AT_ZERO = 85
_LETTERS_PER_LINE = 5
# The denominators that charts print for ten lines from logMAR 0. They repeat tenfold.
_LINES = {
    6: (6, 7.5, 9.5, 12, 15, 19, 24, 30, 38, 48),
    20: (20, 25, 32, 40, 50, 63, 80, 100, 125, 160),
}


class Notation(Enum):
    LETTERS = "letters"
    LOGMAR = "logmar"
    DECIMAL = "decimal"
    SNELLEN = "snellen"


class OffChart(Enum):
    COUNTING_FINGERS = "counting fingers"
    HAND_MOTION = "hand motion"
    LIGHT_PERCEPTION = "light perception"
    NO_LIGHT_PERCEPTION = "no light perception"


# The usual equivalents. Light perception has no number.
OFF_CHART_LOGMAR = {OffChart.COUNTING_FINGERS: 1.9, OffChart.HAND_MOTION: 2.3}


def logmar_of_letters(letters: float) -> float:
    return (_LETTERS_AT_ZERO - letters) * LOGMAR_PER_LETTER


def letters_of_logmar(logmar: float) -> float:
    """Goes below 0 past the chart's end, so that it can be converted back: counting fingers is −10."""
    return _LETTERS_AT_ZERO - logmar / LOGMAR_PER_LETTER


def logmar_of_decimal(decimal: float) -> float:
    return 0.0 - math.log10(decimal)


def decimal_of_logmar(logmar: float) -> float:
    return 10**-logmar


def snellen_text(logmar: float, distance: int) -> str:
    """Gives the nearest line at 6 m or 20 ft, with the letters over or under it; words if off the chart."""
    if round(letters_of_logmar(logmar)) < -_LETTERS_PER_LINE:
        return min(OFF_CHART_LOGMAR, key=lambda each: abs(OFF_CHART_LOGMAR[each] - logmar)).value
    missed = round(logmar / LOGMAR_PER_LETTER)
    line = round(missed / _LETTERS_PER_LINE)
    tens, place = divmod(line, 10)
    extra = line * _LETTERS_PER_LINE - missed
    return f"{distance}/{_LINES[distance][place] * 10.0**tens:g}" + (f"{extra:+}" if extra else "")


def equivalents_text(logmar: float) -> str:
    snellen = dict.fromkeys(snellen_text(logmar, distance) for distance in _LINES)
    parts = (
        f"logMAR {round(logmar, 2) + 0.0:.2f}",
        phrase("decimal {:#.2g}", decimal_of_logmar(logmar)),
        *snellen,
    )
    return joined(" · ", parts).replace("-", "−")


@dataclass(frozen=True, slots=True)
class Acuity:
    """One eye's best corrected visual acuity."""

    logmar: float | None  # None for light perception and less
    written: str  # in the notation that it was measured in, such as "6/9-2" or "70 letters"

    @classmethod
    def off_chart(cls, vision: OffChart) -> Self:
        return cls(OFF_CHART_LOGMAR.get(vision), vision.value)

    @property
    def letters(self) -> float | None:
        """The ETDRS score, which is 0 off the chart. Models and their errors use it."""
        if self.logmar is None:
            return None
        return min(max(round(letters_of_logmar(self.logmar), 6), 0.0), MOST_LETTERS)

    @property
    def fingerprint(self) -> str:
        """Rounds to a whole letter, so that one acuity in two notations counts as one examination."""
        value = self.written if self.logmar is None else round(letters_of_logmar(self.logmar))
        return hashlib.sha256(f"acuity {value}".encode()).hexdigest()

    @property
    def equivalents(self) -> str:
        if self.logmar is None:
            return "It has no number in any notation."
        return phrase("{:.0f} letters · {}", self.letters, equivalents_text(self.logmar))
