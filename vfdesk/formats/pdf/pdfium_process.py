"""Runs PDFium in a process of its own: it is not thread-safe, and a bad PDF can hang or crash it.

The PDF comes on standard input. No form environment is made, so no script, action or link ever runs.
"""

import ctypes
import json
import sys
from collections.abc import Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from vfdesk.formats.pdf.pages import MAX_PAGES, Failure

_MOST_CHARACTERS = 20_000  # of a page. No printout has a quarter of that
_MEMORY_BYTES = 2_000_000_000
_STEPS_PER_PT = 100
_MINUSES = str.maketrans(dict.fromkeys("−–‑\x02\xad\ufffe", "-"))  # PDFium marks a hyphen that ends a line

Box = tuple[float, float, float, float]  # left, top, right, bottom


def _characters(page: pdfium.PdfPage) -> Iterator[tuple[str, Box]]:
    """Each character where it is seen, whatever the page's rotation and origin."""
    text, size = page.get_textpage(), [round(side * _STEPS_PER_PT) for side in page.get_size()]

    def seen(x: float, y: float) -> tuple[float, float]:
        across, down = ctypes.c_int(), ctypes.c_int()
        raw.FPDF_PageToDevice(page, 0, 0, *size, 0, x, y, across, down)
        return across.value / _STEPS_PER_PT, down.value / _STEPS_PER_PT

    for index in range(min(text.count_chars(), _MOST_CHARACTERS)):
        left, bottom, right, top = text.get_charbox(index, loose=True)
        xs, ys = zip(seen(left, top), seen(right, bottom), strict=True)
        character = chr(min(raw.FPDFText_GetUnicode(text, index), sys.maxunicode)).translate(_MINUSES)
        yield character if character.isprintable() else " ", (min(xs), min(ys), max(xs), max(ys))


def _words(page: pdfium.PdfPage) -> Iterator[tuple[str, float, float, float, float]]:
    word, (left, top, right, bottom) = "", (0.0, 0.0, 0.0, 0.0)
    for character, box in _characters(page):
        height = bottom - top
        follows = left <= box[0] <= right + 0.2 * height and abs(box[3] - bottom) <= 0.3 * height
        if word and (character == " " or not follows):
            yield word, left, top, right, bottom
            word = ""
        if character != " ":
            left, top, right, bottom = (left, top, box[2], bottom) if word else box
            word += character
    if word:
        yield word, left, top, right, bottom


def _answer(pdf: bytes, arguments: list[str]) -> bytes:
    try:
        document = pdfium.PdfDocument(pdf)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        sys.exit(Failure.ENCRYPTED if is_locked else Failure.DAMAGED)
    if len(document) > MAX_PAGES:
        sys.exit(Failure.TOO_LONG)
    if not arguments:
        pages = [{"width": page.get_width(), "words": list(_words(page))} for page in document]
        return json.dumps({"creator": document.get_metadata_value("Creator"), "pages": pages}).encode()
    number, side_px = map(int, arguments)
    page = document[number - 1]
    picture = page.render(side_px / max(page.get_size()), may_draw_forms=False).to_pil().convert("RGB")
    return b"%d\n" % picture.width + picture.tobytes()


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        _held = resource.getrlimit(resource.RLIMIT_DATA)[0]
        _most = _MEMORY_BYTES if _held == resource.RLIM_INFINITY else min(_held, _MEMORY_BYTES)
        resource.setrlimit(resource.RLIMIT_DATA, (_most, _most))
    try:
        sys.stdout.buffer.write(_answer(sys.stdin.buffer.read(), sys.argv[1:]))
    except (pdfium.PdfiumError, MemoryError, ValueError):
        sys.exit(Failure.DAMAGED)
