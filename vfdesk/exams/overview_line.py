"""A line of the Overview, with how it is to stand out."""

from dataclasses import dataclass
from enum import Enum


class Tone(Enum):
    HEADLINE = "headline"
    PLAIN = "plain"
    ALERT = "alert"
    ESTIMATE = "estimate"
    ASIDE = "aside"


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    tone: Tone = Tone.PLAIN
