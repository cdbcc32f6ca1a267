"""Characters that no installed font can draw. Qt would draw the same empty box for each."""

import unicodedata
from functools import cache

from PySide6.QtGui import QFont, QTextLayout


def missing_characters(text: str) -> list[str]:
    return [] if text.isascii() else [each for each in dict.fromkeys(text) if not _has_glyph(each)]


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def legible(text: str) -> str:
    """With each such character spelt out, so that two names never look alike."""
    missing = missing_characters(text)
    return text.translate({ord(each): f"[{code_point(each)}]" for each in missing}) if missing else text


@cache
def _has_glyph(character: str) -> bool:
    category = unicodedata.category(character)
    if character.isascii() or character.isspace() or category == "Cf":  # joiners and direction marks
        return True
    if category in ("Cc", "Cs"):
        return False
    layout = QTextLayout(character, QFont())
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return all(0 not in run.glyphIndexes() for run in layout.glyphRuns())  # glyph 0 is every font's box
