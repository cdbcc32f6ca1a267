"""Pressures and corneal thicknesses in a sentence, eye by eye."""

import re
from collections.abc import Iterator

from vfdesk.exams.identity import Eye
from vfdesk.formats.notes import terms
from vfdesk.formats.notes.clauses import eyes_in
from vfdesk.formats.notes.terms import words

NAMES = {
    "iop": words(r"IOPs?|(?:intraocular|eye) pressures?|tonometry"),
    "cct": words(r"CCTs?|pachy(?:metry)?|(?:central )?corneal thickness"),
}

_EYE = rf"(?:{terms.RIGHT}|{terms.LEFT}|{terms.BOTH})(?![a-z])"
_FILLER = (
    r"(?:of|is|was|are|were|today|now|measured|by|in|the|and|mm ?Hg|[µμu]m|microns?|GAT|NCT|iCare|Goldmann"
    r"|applanation)(?![a-z])|[\s:=(),/.]|-(?=\s)"
)
_TOKEN = re.compile(rf"(?P<eye>{_EYE})|(?P<number>\d+(?:\.\d+|,\d(?!\d))?)|{_FILLER}", re.IGNORECASE)
_NOT_TODAYS = words(
    r"target|goal|aim|max\w*|Tmax|peak|highest|previous\w*|prior|last|ago|baseline|initial|pre-?treatment"
    r"|untreated|before|if|from|above|below|over|under|corrected|rose|fell|dropped|reduced|increased"
)


def values_in(sentence: str, name: re.Pattern[str]) -> Iterator[tuple[frozenset[Eye], float]]:
    """Yields each value with the eyes that it is stated for, which may be none."""
    for match in name.finditer(sentence):
        tokens, end = _tokens(sentence, match.end())
        before, after = sentence[: match.start()].rpartition(",")[2], sentence[end:].partition(",")[0]
        if sentence[:end].rstrip().endswith(","):
            after = ""
        is_range = re.match(r"[-–%]|to\b", after)
        if not is_range and not _NOT_TODAYS.search(f"{before} {after}"):
            yield from _paired(tokens, eyes_in(before), "/" in sentence[match.end() : end])


def _tokens(sentence: str, position: int) -> tuple[list[re.Match[str]], int]:
    tokens = []
    while token := _TOKEN.match(sentence, position):
        position = token.end()
        if token.lastgroup:
            tokens.append(token)
    return tokens, position


def _paired(
    tokens: list[re.Match[str]], eyes_before: frozenset[Eye], has_slash: bool
) -> list[tuple[frozenset[Eye], float]]:
    shape = "".join("E" if token["eye"] else "N" for token in tokens)
    eyes = [eyes_in(token["eye"]) for token in tokens if token["eye"]]
    numbers = [float(token["number"].replace(",", ".")) for token in tokens if token["number"]]
    if shape == "N":
        eyes = [eyes_before]
    elif shape == "NN" and has_slash and not eyes_before:
        eyes = [frozenset({Eye.RIGHT}), frozenset({Eye.LEFT})]  # by convention, right before left
    elif shape not in ("EN", "NE", "ENEN", "NENE", "EENN", "NNEE"):
        return []
    return list(zip(eyes, numbers, strict=True))
