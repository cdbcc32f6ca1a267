"""Parses a written acuity. A bare number needs a notation: 1.0 may be normal, or legally blind."""

import re

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import (
    LOGMAR_PER_LETTER,
    MOST_LETTERS,
    Acuity,
    Notation,
    OffChart,
    logmar_of_decimal,
    logmar_of_letters,
)
from vfdesk.formats.values import parse_decimal, quoted, spellings, squeezed
from vfdesk.phrases import phrase

_OFF_CHART = spellings(
    {
        OffChart.COUNTING_FINGERS: "CF, FC, counting fingers, count fingers, counts fingers, finger counting",
        OffChart.HAND_MOTION: "HM, hand motion, hand motions, hand movement, hand movements",
        OffChart.LIGHT_PERCEPTION: "LP, PL, light perception, perception of light",
        OffChart.NO_LIGHT_PERCEPTION: "NLP, NPL, no light perception, no perception of light",
    }
)
_NUMBER = r"\d{1,4}(?:[.,]\d+)?"
_AT_DISTANCE = re.compile(rf"\s*(?:at|@|/)?\s*{_NUMBER}\s*(?:m|cm|ft|feet)$")
_SNELLEN = re.compile(rf"({_NUMBER})\s*/\s*({_NUMBER})\s*(?:([-+])\s*([1-4]))?")
_WORDS = {
    Notation.LETTERS: re.compile(r"etdrs letters|letters?|etdrs"),
    Notation.LOGMAR: re.compile(r"log\s?mar"),
    Notation.DECIMAL: re.compile(r"decimal"),
}
# From logMAR −0.5 to hand motion. Numbers beyond are slips, or codes for light perception.
_LIMITS = {
    Notation.LETTERS: (-30, MOST_LETTERS),
    Notation.LOGMAR: (-0.5, 2.3),
    Notation.DECIMAL: (0.005, 3.2),
}
_HOW = "Write it like 6/12, 20/40-1, 70 letters, logMAR 0.3, decimal 0.5, CF, HM, LP or NLP"


def parse_acuity(text: str, notation: Notation | None = None) -> Acuity:
    """Parses an acuity. `notation` says how to read a bare number."""
    plain = " ".join(text.split()).lower().replace("−", "-").replace("–", "-")
    if vision := _OFF_CHART.get(squeezed(_AT_DISTANCE.sub("", plain))):
        return Acuity.off_chart(vision)
    if match := _SNELLEN.fullmatch(plain):
        return _snellen(text, match)
    for named, word in _WORDS.items():
        if word.search(plain):
            notation, plain = named, word.sub("", plain, 1)
            break
    try:
        value = parse_decimal(plain)
    except RefusalError:
        if re.match(r"\d{4}-\d\d-\d\d|\d\d?[-. ][a-z]{3}$|[a-z]{3}[-. ]\d\d$", plain):
            raise RefusalError(
                phrase("{} is a date, which spreadsheets make of fractions such as 6/12", quoted(text)),
                "Format the column as text, and type the acuity again",
            ) from None
        raise RefusalError(phrase("{} is not an acuity", quoted(text)), _HOW) from None
    if notation is None or notation is Notation.SNELLEN:
        raise RefusalError(
            phrase("{} does not say whether it is letters, logMAR or decimal", quoted(text)), _HOW
        )
    return _number(text, value, notation)


def _number(text: str, value: float, notation: Notation) -> Acuity:
    lowest, highest = _LIMITS[notation]
    if not lowest <= value <= highest:
        raise RefusalError(
            phrase("{} is not a possible acuity in {}", quoted(text), notation.value.replace("mar", "MAR")),
            phrase("Give {:g} to {:g}, or CF, HM, LP or NLP", lowest, highest),
        )
    if notation is Notation.LETTERS:
        if 0 < value < 2 and not value.is_integer():
            raise RefusalError(
                phrase("{} looks like logMAR or a decimal acuity, not letters", quoted(text)), _HOW
            )
        return Acuity(logmar_of_letters(value), f"{value:g} letters")
    if notation is Notation.LOGMAR:
        return Acuity(value, f"logMAR {value:.2f}")
    return Acuity(logmar_of_decimal(value), f"decimal {value:g}")


def _snellen(text: str, match: re.Match[str]) -> Acuity:
    distance, size = parse_decimal(match[1]), parse_decimal(match[2])
    lowest, highest = _LIMITS[Notation.DECIMAL]
    if not (size and lowest <= distance / size <= highest):
        raise RefusalError(phrase("{} is not a possible Snellen fraction", quoted(text)), _HOW)
    extra = int(match[3] + match[4]) if match[3] else 0
    written = f"{distance:g}/{size:g}" + (f"{extra:+}" if extra else "")
    return Acuity(logmar_of_decimal(distance / size) - extra * LOGMAR_PER_LETTER, written)
