"""Characters that no installed font can draw. Qt would draw the same box for each."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache

from PySide6.QtGui import QFont, QTextLayout

from vfdesk.phrases import joined, phrase

_watchers: ContextVar[tuple[set[str], ...]] = ContextVar("watchers", default=())


def missing_characters(text: str) -> list[str]:
    return [] if text.isascii() else list(_missing(text))


@lru_cache(maxsize=4096)  # every repaint asks again
def _missing(text: str) -> tuple[str, ...]:
    missing = [each for each in dict.fromkeys(text) if not _has_glyph(each)]
    for word in text.translate(dict.fromkeys(map(ord, missing), " ")).split():
        # A letter and its marks are set in one font, which may lack a mark that another font has.
        if any(unicodedata.category(each) in ("Mn", "Mc", "Me", "Cf") for each in word) and _has_boxes(word):
            missing += [each for each in word if not each.isascii()]
    return tuple(dict.fromkeys(missing))


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def legible(text: str) -> str:
    """Spells out each character that no font has, so that two names never look alike."""
    missing = missing_characters(text)
    for spelt in _watchers.get():
        spelt.update(missing)
    return text.translate({ord(each): f"[{code_point(each)}]" for each in missing}) if missing else text


@contextmanager
def watching_for_missing() -> Iterator[set[str]]:
    """Collects the characters that this thread spells out meanwhile."""
    spelt: set[str] = set()
    token = _watchers.set((*_watchers.get(), spelt))
    try:
        yield spelt
    finally:
        _watchers.reset(token)


def missing_font_notes(spelt: set[str]) -> list[str]:
    """Tells the user which characters were spelt out, if any were."""
    note = phrase(
        "No font on this computer has {}, so the report spells such characters out. Install a font for "
        "that script, such as Noto, and start vfdesk again.",
        joined(", ", map(code_point, sorted(spelt)[:5])),
    )
    return [note] if spelt else []


@cache
def _has_glyph(character: str) -> bool:
    category = unicodedata.category(character)
    if character.isascii() or character.isspace() or category == "Cf":  # joiners and direction marks
        return True
    return category not in ("Cc", "Cs") and not _has_boxes(character)


def _has_boxes(text: str) -> bool:
    layout = QTextLayout(text, QFont())
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    # Glyph 0 is every font's box. Where no font can shape a script, such as Devanagari, Qt takes a
    # nameless font of its own, which claims every character and draws each as a box.
    return any(0 in run.glyphIndexes() or not run.rawFont().familyName() for run in layout.glyphRuns())
