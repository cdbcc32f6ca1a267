"""A PDF's pages, as words and as pictures."""

import json
import subprocess
from enum import IntEnum
from typing import TYPE_CHECKING

from vfdesk.errors import RefusalError
from vfdesk.formats.pdf.words import PdfPage, Word
from vfdesk.phrases import phrase
from vfdesk.processes import module_command

if TYPE_CHECKING:
    from vfdesk.exams.scan import Pixels

MAX_PDF_MB = 100
MAX_PAGES = 100
_TIME_LIMIT_S = 60
_END_BYTES = 2048


class Failure(IntEnum):
    """The exit status of `pdfium_process`."""

    DAMAGED = 10
    ENCRYPTED = 11
    TOO_LONG = 12


def read_pages(pdf: bytes) -> tuple[list[PdfPage], str]:
    """The pages, and the name of the program that made them."""
    if len(pdf) > MAX_PDF_MB * 1_000_000:
        raise RefusalError(phrase("The PDF has more than {} MB", MAX_PDF_MB), "Export less at a time")
    if b"%%EOF" not in pdf.rstrip(b"\0")[-_END_BYTES:]:  # PDFium would show what there is, and say nothing
        raise _damaged()
    found = json.loads(_ask_pdfium(pdf))
    pages = [PdfPage(page["width"], [Word(*word) for word in page["words"]]) for page in found["pages"]]
    return pages, found["creator"]


def page_pixels(pdf: bytes, number: int, side_px: int) -> "Pixels":
    """Height × width × RGB, with `side_px` on the longer side. Pages count from 1."""
    import numpy as np  # here, since `pdfium_process` imports this module and should start fast

    width_px, _, pixels = _ask_pdfium(pdf, str(number), str(side_px)).partition(b"\n")
    return np.frombuffer(pixels, np.uint8).reshape(-1, int(width_px), 3)


def _ask_pdfium(pdf: bytes, *arguments: str) -> bytes:
    command = module_command("vfdesk.formats.pdf.pdfium_process", *arguments)
    try:
        child = subprocess.run(command, input=pdf, capture_output=True, timeout=_TIME_LIMIT_S)
    except subprocess.TimeoutExpired:
        cause = phrase("The PDF takes more than {} seconds to read", _TIME_LIMIT_S)
        raise RefusalError(cause, "Export fewer pages at a time") from None
    match child.returncode:
        case 0:
            return child.stdout
        case 1:  # Python's own status: the fault is not the file's
            raise RuntimeError(child.stderr.decode(errors="replace"))
        case Failure.ENCRYPTED:
            raise RefusalError("The PDF is encrypted", "Save a copy without the password, and import that")
        case Failure.TOO_LONG:
            raise RefusalError(phrase("The PDF has more than {} pages", MAX_PAGES), "Export less at a time")
    raise _damaged()


def _damaged() -> RefusalError:
    return RefusalError("The PDF is truncated or damaged", "Export or copy it again")
