"""The ways in which a round can show its tests and estimates."""

from enum import StrEnum


class Presentation(StrEnum):
    NOISE = "noise"
    SMOOTH = "smooth"
    PLAIN = "plain"

    @property
    def in_words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Presentation.NOISE: "Estimates with a test's noise",
    Presentation.SMOOTH: "Both kinds smoothed alike",
    Presentation.PLAIN: "Both kinds plain, as in the paper",
}
