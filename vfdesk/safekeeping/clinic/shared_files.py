"""Finds whom an original names, since one file may hold several patients."""

import hashlib
import html
import re
from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.importing.people import id_apart
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import folded
from vfdesk.exams.reading import Rejected
from vfdesk.formats.detect import read_file
from vfdesk.formats.files import FileKind, kind_of
from vfdesk.formats.sheets import read_text, workbook_markup

_GLANCE_PX = 64


def extract_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest() + (".xlsx" if content.startswith(b"PK\3\4") else ".csv")


def stated_identities(path: Path, patient_id: str = "") -> set[Identity]:
    """Returns the patients whom a file names. For a part that cannot be read, only the ID is known.

    One whose ID and issuer make up `patient_id` is given under that.
    """
    try:
        found = read_file(path, min_side_px=_GLANCE_PX)
    except RefusalError:
        return set()
    stated = {Identity(each.case_id) if isinstance(each, Rejected) else each.identity for each in found}
    return {replace(each, patient_id=patient_id) if id_apart(each) == patient_id else each for each in stated}


def stated_ids(path: Path, patient_id: str) -> set[str]:
    return {identity.patient_id for identity in stated_identities(path, patient_id)} - {""}


def is_named_after(text: str, identity: Identity) -> bool:
    """Whether the text holds the ID or family name: enough to blank a file name or ask, but not to delete."""
    text = folded(text)
    has_id = re.search(rf"(?<![a-z0-9]){re.escape(folded(identity.patient_id))}(?![a-z0-9])", text)
    return bool(has_id or (identity.family_name and folded(identity.family_name) in text))


def whole_text(table: Path) -> str:
    """Returns all of a table's text, even what no reader looks at: titles, comments and other sheets."""
    if kind_of(table) is not FileKind.WORKBOOK:
        return read_text(table)
    return html.unescape(re.sub(r"<[^<>]*>", " ", workbook_markup(table)))
