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

MAX_XML_MB = 50

Value = TypeVar("Value")


def read_xml(path: Path) -> Element:
    try:
        root: Element = fromstring(read_bytes(path, MAX_XML_MB))
    except DefusedXmlException:
        raise RefusalError(
            "The XML file declares entities, which no perimeter's export does", "Export the test again"
        ) from None
    except (ParseError, ValueError, LookupError) as error:
        raise RefusalError(
            f"The XML file is truncated or damaged ({error})", "Export or copy it again"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def text_in(parent: Element, path: str) -> str:
    """Of the first match at any depth; empty if there is none."""
    return composed(" ".join((parent.findtext(f".//{path}") or "").split()))


def parsed_in(parent: Element, path: str, parse: Callable[[str], Value]) -> Value | None:
    try:
        return parse(text) if (text := text_in(parent, path)) else None
    except RefusalError as error:
        raise RefusalError(f"In the element {path}, {error.cause}", "Export the test again") from None


def number_in(parent: Element, path: str) -> float | None:
    return parsed_in(parent, path, lambda text: parse_decimal(text, ("%", "db")))


def date_in(parent: Element, path: str) -> dt.date | None:
    return parsed_in(parent, path, parse_date)
