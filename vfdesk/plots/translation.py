"""Translates the wording of the layers that know no Qt, at the moment that it is drawn or shown.

Those layers write plain English, which is also what they store and what scripts read. A language lists
their phrases, with `{0}` where a value goes, and a finished text is recognised from that list.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QCoreApplication

CONTEXT = "Wording"
_SLOT = re.compile(r"\{\d+\}")
_VALUE = r"((?:(?!\. | · |\n).)*?)"  # never runs on into the next sentence
_JOINTS = ("\n", " · ", ". ", "; ", ": ", "  ", ", ")
_LONGEST_TEXT = 1000

_phrases: dict[str, str] = {}
_templates: list[tuple[list[str], str]] = []  # the English between the slots, and the translation


class Verbatim(str):
    """A user's text, such as a name, which is drawn as it is even if it happens to be a known phrase."""

    __slots__ = ()


def use_phrases(sources: Iterable[str]) -> None:
    """Once Qt's translator is installed. A translation that drops or invents a value is not used."""
    _phrases.clear()
    _templates.clear()
    _translate.cache_clear()
    for source in sources:
        target = QCoreApplication.translate(CONTEXT, source)
        if target == source or sorted(_SLOT.findall(target)) != sorted(_SLOT.findall(source)):
            continue
        if _SLOT.search(source):
            _templates.append((_SLOT.split(source), target))
        else:
            _phrases[source] = target
    _templates.sort(key=lambda template: -sum(map(len, template[0])))  # the most specific first


def translated(text: str) -> str:
    """Whatever is not recognised stays English."""
    return _translate(text) if _phrases and not isinstance(text, Verbatim) else text


@lru_cache(maxsize=4096)
def _translate(text: str) -> str:
    if text in _phrases:
        return _phrases[text]
    if not any(map(str.isalpha, text)):
        return text
    if text.endswith(".") and text[:-1] in _phrases:
        return _phrases[text[:-1]] + "."
    if (filled := _from_template(text)) is not None:
        return filled
    for joint in _JOINTS:
        if joint in text:
            return joint.join(_sentences(text) if joint == ". " else map(_translate, text.split(joint)))
    return text


def _sentences(text: str) -> list[str]:
    """A phrase may be listed with its stop or without."""
    *first, last = text.split(". ")
    return [*(_translate(f"{sentence}.").removesuffix(".") for sentence in first), _translate(last)]


def _from_template(text: str) -> str | None:
    if len(text) > _LONGEST_TEXT:
        return None
    for words, target in _templates:
        if all(each in text for each in words):
            pattern = _VALUE.join(map(re.escape, words)) + r"(\.?)"
            if match := re.fullmatch(pattern, text):
                *values, stop = match.groups()
                return _filled(target, values) + stop
    return None


def _filled(target: str, values: list[str]) -> str:
    return _SLOT.sub(lambda slot: _translate(values[int(slot[0][1:-1])]), target)
