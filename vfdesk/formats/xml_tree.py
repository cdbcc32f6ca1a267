"""Safe XML parsing, and typed access to elements whatever their namespace."""

import datetime as dt
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from vfdesk.errors import RefusalError
from vfdesk.formats.dates import parse_date
from vfdesk.formats.files import read_bytes
from vfdesk.formats.values import composed, parse_decimal
from vfdesk.phrases import phrase

MAX_XML_MB = 50
MAX_XML_TAGS = 2_000_000
MAX_XML_DEPTH = 50

Value = TypeVar("Value")


def read_xml(path: Path) -> Element:
    data = read_bytes(path, MAX_XML_MB)
    if data.count(b"<") > MAX_XML_TAGS:
        raise RefusalError(
            phrase("The XML file has more than {:,} tags", MAX_XML_TAGS), "Export less at a time"
        )
    try:
        root: Element = fromstring(data)
    except DefusedXmlException:
        raise RefusalError(
            "The XML file declares entities, which no perimeter's export does", "Export the test again"
        ) from None
    except (ParseError, ValueError, LookupError) as error:
        raise RefusalError(
            phrase("The XML file is truncated or damaged ({})", error), "Export or copy it again"
        ) from None
    level = [root]
    for _ in range(MAX_XML_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
        level = [child for element in level for child in element]
    if level:
        raise RefusalError(
            phrase("The XML file nests more than {} elements deep", MAX_XML_DEPTH),
            "Give a device's own export",
        )
    return root


def check_not_nested(root: Element, *tags: str) -> None:
    """Refuses a tag inside itself: data inside two patients would be read as belonging to both."""
    for tag in tags:
        if any(element.find(f".//{tag}") is not None for element in root.iter(tag)):
            raise RefusalError(phrase("The XML file has one {} inside another", tag), "Export it again")


def text_in(parent: Element, path: str) -> str:
    """The text of the first match at any depth; empty if there is none."""
    return composed(" ".join((parent.findtext(f".//{path}") or "").split()))


def parsed_in(parent: Element, path: str, parse: Callable[[str], Value]) -> Value | None:
    try:
        return parse(text) if (text := text_in(parent, path)) else None
    except RefusalError as error:
        raise RefusalError(
            phrase("In the element {}, {}", path, error.cause), "Export the test again"
        ) from None


def number_in(parent: Element, path: str) -> float | None:
    return parsed_in(parent, path, lambda text: parse_decimal(text, ("%", "db")))


def date_in(parent: Element, path: str) -> dt.date | None:
    return parsed_in(parent, path, parse_date)
