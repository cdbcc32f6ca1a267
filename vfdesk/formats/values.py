"""The spellings that people and spreadsheets give to numbers, eyes, sexes and answers."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Sex
from vfdesk.phrases import phrase

Value = TypeVar("Value")

# Compared in lower case.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n", "-", "--", "–", "—", ".", "?"}
    | {"unknown", "unk", "not known", "not recorded", "missing"}
)

_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(.*)", re.ASCII | re.DOTALL)
_TYPESET = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "µ": "u", "μ": "u"})
_TYPESET |= {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width, from Asian keyboards
_DURATION = re.compile(r"(?:(\d\d?):)?(\d\d?):(\d\d)(?:\.\d+)?")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)


def spellings(groups: Mapping[Value, str]) -> dict[str, Value]:
    """Turns `{value: "a, b"}` into `{"a": value, "b": value}`."""
    return {squeezed(word): value for value, words in groups.items() for word in words.split(",")}


def squeezed(text: str) -> str:
    """The text without case, spaces, dots, hyphens and brackets, so that `O.D.` equals `od`."""
    return re.sub(r"[\s._()\-‑]", "", text.translate(_TYPESET).casefold())


_EYES = spellings(
    {
        Eye.RIGHT: "OD, R, RE, rt, right, right eye, OD (right), OD (right eye), right (OD), rechts",
        Eye.LEFT: "OS, L, LE, lt, left, left eye, OS (left), OS (left eye), left (OS), links",
    }
)
_SEXES: dict[str, Sex | None] = spellings(
    {Sex.FEMALE: "F, female, woman, W", Sex.MALE: "M, male, man", None: "O, other, U, X, not specified"}
)
_ANSWERS: dict[str, bool | None] = spellings(
    {
        True: "yes, y, true, t, 1, present, positive, +, x, ✓, ja, wahr, oui, vrai",
        False: "no, n, false, f, 0, absent, negative, none, nein, falsch, non, faux",
        None: "U, unsure",
    }
)


def composed(text: str) -> str:
    """The text in NFC. macOS stores an accent apart from its letter, which makes one name look like two."""
    return unicodedata.normalize("NFC", text)


def parse_choice(text: str, choices: Mapping[str, Value], what: str, remedy: str) -> Value:
    try:
        return choices[squeezed(text)]
    except KeyError:
        raise RefusalError(phrase("{} is not {}", quoted(text), what), remedy) from None


def parse_decimal(text: str, units: tuple[str, ...] = ()) -> float:
    """A comma is always a decimal mark: nothing that vfdesk reads runs into the thousands."""
    match = _NUMBER.fullmatch((text if text.isascii() else text.translate(_TYPESET)).strip().lower())
    if match and match[2] in ("", *units) and math.isfinite(value := float(match[1].replace(",", "."))):
        return value
    raise RefusalError(phrase("{} is not a number", quoted(text)), "Write a plain number, such as 27.5")


def parse_eye(text: str) -> Eye:
    return parse_choice(text, _EYES, "one eye", "Write OD or OS (R, L, right and left do as well)")


def shows_other_eye(wanted: Eye) -> RefusalError:
    return RefusalError(
        phrase("The file says that it shows {}, not {}", wanted.other.label, wanted.label),
        "Check which eye is meant",
    )


def parse_sex(text: str) -> Sex | None:
    return parse_choice(text, _SEXES, "a known spelling of a sex", "Write F or M, or leave it empty")


def parse_yes_no(text: str) -> bool | None:
    # pandas writes 1.0 in a column that has gaps. -1 is refused: it is true in Access, and often unknown.
    word = re.sub(r"^([01])[.,]0+$", r"\1", text.lower().rstrip("."))
    if word not in _ANSWERS:
        raise RefusalError(phrase("{} is not yes or no", quoted(text)), "Write yes, no or unknown")
    return _ANSWERS[word]


def parse_time(text: str) -> dt.time:
    if match := _CLOCK.fullmatch(text):
        hour, minute, second = int(match[1]), int(match[2]), int(match[3] or 0)
        if match[4]:
            hour = hour % 12 + (12 if match[4].lower() == "p" else 0)
        if hour < 24 and minute < 60 and second < 60:
            return dt.time(hour, minute, second)
    raise RefusalError(phrase("{} is not a time", quoted(text)), "Write it like 14:30:00")


def parse_duration_s(text: str) -> float:
    if clock := _DURATION.fullmatch(text):
        return 3600.0 * int(clock[1] or 0) + 60 * int(clock[2]) + int(clock[3])
    if (seconds := parse_decimal(text, ("s",))) < 0:
        raise RefusalError(
            phrase("{} is not a duration", quoted(text)), "Give it in seconds, or leave it empty"
        )
    return seconds


def quoted(text: str) -> str:
    """A user's text as it appears in a message: short, and on one line."""
    shown = "".join(c if c.isprintable() else " " for c in text[:40])
    return f"'{shown}…'" if len(text) > 40 else f"'{shown}'"
