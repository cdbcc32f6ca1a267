"""Looks up the wording of the layers that know no Qt in the installed language's catalogue."""

import re
from functools import lru_cache

from PySide6.QtCore import QCoreApplication

from vfdesk.phrases import Phrase

CONTEXT = "Wording"
_SLOT = re.compile(r"\{(\d+)\}")


class Verbatim(str):
    """A user's text, such as a name, which is drawn as it is even if the catalogue happens to hold it."""

    __slots__ = ()


def translated(text: str) -> str:
    """What the catalogue lacks stays English."""
    if isinstance(text, Phrase):
        return _SLOT.sub(lambda slot: translated(text.values[int(slot[1])]), catalogue_text(text.template))
    return text if isinstance(text, Verbatim) else catalogue_text(text)


@lru_cache(maxsize=4096)
def catalogue_text(source: str) -> str:
    """A translation that drops or invents a value is not used. Clear this cache when the language changes."""
    target = QCoreApplication.translate(CONTEXT, source) if source.isprintable() or "\n" in source else source
    return target if sorted(_SLOT.findall(target)) == sorted(_SLOT.findall(source)) else source
