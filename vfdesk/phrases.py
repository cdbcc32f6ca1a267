"""English text that can be translated when it is shown.

Results, refusals and reports are worded in English, which is also what is stored and what scripts read.
A `Phrase` is such a string that also remembers its template, which is its key in a language's catalogue.
"""

from collections.abc import Iterable
from functools import cache
from string import Formatter


class Phrase(str):
    template: str  # with `{0}` where a value goes
    values: tuple[str, ...]

    def __str__(self) -> str:
        return self  # `str` would drop the template

    def __add__(self, other: str) -> str:
        return joined("", (self, other)) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return joined("", (other, self)) if isinstance(other, str) else NotImplemented


def phrase(template: str, *values: object) -> str:
    """Equal to `template.format(*values)`. Each value is used once, in order."""
    key, formats = catalogue_entry(template)
    texts = (
        value if isinstance(value, str) and not spec else format(value, spec)
        for value, spec in zip(values, formats, strict=True)
    )
    return filled(key, tuple(texts))


def joined(separator: str, parts: Iterable[str]) -> str:
    """Equal to `separator.join(parts)`, with each part translated on its own."""
    texts = tuple(parts)
    return filled(separator.join(f"{{{place}}}" for place in range(len(texts))), texts)


@cache
def catalogue_entry(template: str) -> tuple[str, list[str]]:
    """The template without its number formats, so that a translator cannot change them; and the formats."""
    key, formats = "", list[str]()
    for literal, field, spec, _ in Formatter().parse(template):
        key += literal
        if field is not None:
            key += f"{{{len(formats)}}}"
            formats.append(spec or "")
    return key, formats


def filled(template: str, values: tuple[str, ...]) -> Phrase:
    text = Phrase(template.format(*values))
    text.template, text.values = template, values
    return text
