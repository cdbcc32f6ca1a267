"""The sizes of paper. Free of Qt, so that a command can offer them without loading it."""

from enum import StrEnum


class Paper(StrEnum):
    A4 = "A4"
    LETTER = "Letter"
