"""Originals that hold more than one patient."""

import hashlib
import html
import re
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.namesakes import folded
from vfdesk.exams.reading import Rejected
from vfdesk.formats.detect import read_file
from vfdesk.formats.files import Kind, kind_of
from vfdesk.formats.sheets import read_text, workbook_markup

_GLANCE_PX = 64


def extract_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}.csv"


def stated_ids(path: Path) -> set[str]:
    """Those that a file other than a table gives for its patients."""
    try:
        found = read_file(path, min_side_px=_GLANCE_PX)
    except RefusalError:
        return set()
    return {each.case_id if isinstance(each, Rejected) else each.identity.patient_id for each in found} - {""}


def names_in(text: str, identity: Identity) -> bool:
    """Whether each part of the name is somewhere in it."""
    parts = [folded(part) for part in (identity.family_name, identity.given_name) if part]
    text = folded(text)
    return bool(parts) and all(re.search(rf"(?<![a-z]){re.escape(part)}(?![a-z])", text) for part in parts)


def whole_text(table: Path) -> str:
    """With what no reader looks at: titles, comments, and a workbook's other sheets."""
    if kind_of(table) is not Kind.WORKBOOK:
        return read_text(table)
    return html.unescape(re.sub(r"<[^<>]*>", " ", workbook_markup(table)))
