"""What a name such as H1001_OD_2026-12-30.jpg suggests. It is only ever proposed, for a person to confirm."""

import datetime as dt
import re
from contextlib import suppress
from dataclasses import dataclass

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.formats.dates import day_comes_first, parse_date

_DATE = re.compile(r"(?<![^_ .-])(\d{4}[-_.]\d\d[-_.]\d\d|\d\d[-_.]\d\d[-_.]\d{4})(?!\d)")
_COMPACT_DATE = re.compile(r"(?<=[_ -])(20\d{6})(?!\d)")  # never at the start, where it may be an ID
_EYE = re.compile(r"(?<![^_ .-])(od|re|r|right|os|le|l|left)(?![^_ .-])", re.IGNORECASE)
_CAMERAS_OWN = re.compile(r"(img|dsc[fn]?|image|photo|pic|scan|screenshot|pxl)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class NameHints:
    patient_id: str = ""
    eye: Eye | None = None
    date: dt.date | None = None


def name_hints(stem: str) -> NameHints:
    date = None
    if match := _DATE.search(stem) or _COMPACT_DATE.search(stem):
        written, stem = match[1].replace("_", "-"), f"{stem[: match.start()]}_{stem[match.end() :]}"
        with suppress(RefusalError):
            date = parse_date(written, day_comes_first([written]))
    words = list(_EYE.finditer(stem))
    eyes = {Eye.RIGHT if word[1].lower() in ("od", "re", "r", "right") else Eye.LEFT for word in words}
    if len(eyes) != 1:
        return NameHints(date=date)
    before = stem[: words[0].start()].strip("_ .-")
    is_id = re.fullmatch(r"[A-Za-z0-9-]*\d[A-Za-z0-9-]*", before) and not _CAMERAS_OWN.match(before)
    return NameHints(before if is_id else "", eyes.pop(), date)
