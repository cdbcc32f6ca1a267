"""A whole number as a workbook's number format shows it (ECMA-376, 18.8.31), for IDs such as RX001234."""

import operator
import re
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(\d{1,15})\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS |= {"=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?", "General", "@")
_LONGEST_FORMAT = 255
_EXACT_DIGITS = 15  # a spreadsheet keeps no more
_SCIENTIFIC_FROM_DIGITS = 12  # where the General format begins to show, and to save as CSV, six digits


def shown_id(value: int, number_format: str) -> str:
    """The ID as its cell shows it.

    One that has lost digits comes in scientific notation, which no reader takes for an ID.
    """
    digits = str(value)
    is_scientific = len(digits) >= _SCIENTIFIC_FROM_DIGITS or "0E+0" in number_format.upper()
    if len(digits) > _EXACT_DIGITS or (is_scientific and len(digits.rstrip("0")) <= 6 < len(digits)):
        return f"{value:.5E}"
    tokens = next((each for each in _sections(number_format) if _applies(each, value)), ())
    places = [i for i, token in enumerate(tokens) if token in _DIGITS]
    if not places or "." in tokens or "," in tokens or "+" in tokens:
        return digits  # the format of a quantity, whose marks vary with the computer's language
    shown = []
    for i, token in reversed(list(enumerate(tokens))):
        if token in _DIGITS:
            cut = 0 if i == places[0] else -1
            digits, own = digits[:cut], digits[cut:]
            shown.append(own or "0" * (token == "0"))
        else:
            shown.append(_literal(token))
    return "".join(reversed(shown)).strip()


def shown_text(text: str, number_format: str) -> str:
    tokens = _sections(number_format)[-1]
    return "".join(text if token == "@" else _literal(token) for token in tokens) if "@" in tokens else text


@lru_cache(maxsize=256)
def _sections(number_format: str) -> tuple[tuple[str, ...], ...]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format[:_LONGEST_FORMAT]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(tuple, sections))


def _applies(tokens: tuple[str, ...], value: int) -> bool:
    conditions = filter(None, map(_CONDITION.fullmatch, tokens))
    return all(_COMPARISONS[each[1]](value, int(each[2])) for each in conditions)


def _literal(token: str) -> str:
    if token[0] in "[_*":  # a colour, a condition, a language or padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
