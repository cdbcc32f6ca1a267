"""Warns of names that a file's encoding may have garbled."""

from collections.abc import Iterable
from pathlib import Path

from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.files import FileKind, is_archive, kind_of
from vfdesk.formats.sheets import text_and_encoding
from vfdesk.formats.values import quoted

_EXAMPLES = 3
_LOST_LETTERS = ("\ufffd", "??")  # what an earlier program wrote for letters that it could not save
_ENCODINGS = {"windows-1252": "Windows-1252", "macroman": "Mac Roman"}


def garbling_note(path: Path, found: Iterable[Reading[object] | Rejected]) -> str:
    """A text file that is not Unicode does not say its encoding, and only the user can judge the result."""
    people = dict.fromkeys(each.identity for each in found if isinstance(each, Reading))
    texts = list(dict.fromkeys(text for each in people for text in (each.name, each.patient_id)))
    remedy = "the table as xlsx or as CSV in UTF-8, and correct any name that is already filed"
    if lost := [text for text in texts if any(mark in text for mark in _LOST_LETTERS)]:
        return f"Letters were lost in another encoding, as in {quoted(lost[0])}. Export {remedy}."
    accented = [text for text in texts if not text.isascii()]
    if not accented or kind_of(path) not in (FileKind.OTHER, FileKind.THICKNESS_MAP) or is_archive(path):
        return ""
    if (encoding := _ENCODINGS.get(text_and_encoding(path)[1])) is None:
        return ""
    return (
        f"The file's encoding is not UTF-8, so it was read as {encoding} (Western European), which gives "
        f"{', '.join(map(quoted, accented[:_EXAMPLES]))}. If that is garbled, save {remedy}."
    )
