"""Opens a user's file within limits, tells its kind from its first bytes, and refuses it if it is damaged."""

import io
import os
import re
import stat
import traceback
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from types import UnionType
from typing import Any

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

_HEAD_BYTES = 1024
_BYTES_PER_MB = 1_000_000
_PARSERS = {"pydicom", "PIL", "openpyxl", "eyepy", "construct", "zipfile"}
_PROGRAMMING_ERRORS = (TypeError, AttributeError, NameError, AssertionError, ImportError)


class FileKind(Enum):
    PICTURE = auto()
    DICOM = auto()
    PDF = auto()
    WORKBOOK = auto()
    XML = auto()
    VOL = auto()
    E2E = auto()
    FDA = auto()
    THICKNESS_MAP = auto()
    OTHER = auto()  # text, if it is anything that can be read


SCAN_KINDS = (
    FileKind.VOL,
    FileKind.E2E,
    FileKind.FDA,
    FileKind.THICKNESS_MAP,
)  # those that hold nothing but OCT

_SIGNATURES = {
    FileKind.PICTURE: (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    FileKind.DICOM: (
        b"\x02\0\0\0",
        b"\x08\0\0\0",
        b"\x08\0\x05\0",
        b"\x08\0\x08\0",
        b"\x08\0\x16\0",
    ),  # no preamble
    FileKind.PDF: (b"%PDF",),
    FileKind.WORKBOOK: (b"PK\x03\x04",),
    FileKind.VOL: (b"HSF-OCT",),
    FileKind.E2E: (b"CMDb",),
    FileKind.FDA: (b"FOCTFDA", b"FOCTFAA"),
}
_THICKNESS_MAP = re.compile(rb'^\W*gcipl[ _]thickness[ _]map["\s,;|]*$', re.IGNORECASE | re.MULTILINE)
# Not DICOM, since a Cirrus may scramble that.
PRINT_IT = "Export its report as PDF, import that, and confirm the values beside the page"
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": ("an old or password-protected Office file", "Save it as plain xlsx or CSV"),
    b"FOCT": ("a Topcon FDS scan, which cannot be read", "Export it as FDA or DICOM"),
    b"E2EMultipleVolumeFile": ("a Heidelberg E2E file of several parts", "Export each examination by itself"),
    b"GIF8": ("a GIF picture, which has too few colours", "Export the photograph as JPEG, PNG or TIFF"),
    b"\x1f\x8b": ("a compressed archive", "Unpack it first"),
}
# Formats without a signature, and known ones that have lost theirs, can only be told by their names.
_UNSUPPORTED_SUFFIXES = {
    ".img": ("a raw Zeiss Cirrus or Nidek OCT scan, which cannot be read", PRINT_IT),
    ".oct": ("an Optovue or Bioptigen OCT scan, which cannot be read", PRINT_IT),
    ".exd": ("a Canon OCT scan, which cannot be read", PRINT_IT),
    ".opt": ("an Optopol OCT scan, which cannot be read", PRINT_IT),
    ".fds": _UNSUPPORTED[b"FOCT"],
    ".pdf": ("a PDF with a damaged header", "Export or copy it again"),
    ".vol": ("a Heidelberg .vol scan with a damaged header", "Export or copy it again"),
    ".e2e": ("a Heidelberg E2E file with a damaged header", "Export or copy it again"),
    ".fda": ("a Topcon FDA file with a damaged header", "Export or copy it again"),
}


class BoundedFile(io.BufferedReader):
    """A file whose `read` allocates no more than its size: a parser asks for any length a header states."""

    def __init__(self, name: str) -> None:
        super().__init__(io.FileIO(name))
        self._size_bytes = os.fstat(self.fileno()).st_size

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, self._size_bytes))


def kind_of(path: Path) -> FileKind:
    """Tells a file's kind by its content, since exports often have a wrong extension or none."""
    head = _read(path, _HEAD_BYTES)
    if head[128:132] == b"DICM":
        return FileKind.DICOM
    if head[:2] == b"BM" and head[6:10] == bytes(4):
        return FileKind.PICTURE
    for kind, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return (
                FileKind.THICKNESS_MAP if kind is FileKind.WORKBOOK and _opens_with_map_title(path) else kind
            )
    if re.search(rb"(^|\s|\xbf)%PDF-\d", head):  # some print drivers put lines of their own first
        return FileKind.PDF
    for signature, (what, remedy) in _UNSUPPORTED.items():
        if head.startswith(signature):
            raise RefusalError(phrase("The file is {}", what), remedy)
    if named := _UNSUPPORTED_SUFFIXES.get(path.suffix.lower()):
        raise RefusalError(phrase("The file is {}", named[0]), named[1])
    if _THICKNESS_MAP.search(head.replace(b"\0", b"").replace(b"\r", b"\n")):  # also in UTF-16
        return FileKind.THICKNESS_MAP
    is_markup = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    return FileKind.XML if is_markup else FileKind.OTHER


def _opens_with_map_title(workbook: Path) -> bool:
    """Whether a workbook's first text, in its shared strings or first sheet, is a thickness map's title."""
    with suppress(Exception), zipfile.ZipFile(workbook) as book:  # its reader says what is wrong with it
        for name in ("xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"):
            if name in book.namelist() and book.getinfo(name).compress_type <= zipfile.ZIP_DEFLATED:
                with book.open(name) as part:
                    if first := re.search(rb"<t(?: [^<>]*)?>([^<]*)</t>", part.read(8 * _HEAD_BYTES)):
                        return bool(_THICKNESS_MAP.search(first[1]))
    return False


def is_archive(path: Path) -> bool:
    return _read(path, _HEAD_BYTES).startswith(_SIGNATURES[FileKind.WORKBOOK])


@contextmanager
def refusing_failure(refusal: RefusalError) -> Iterator[None]:
    """Raises `refusal` in place of the error that a damaged file causes.

    Another library's parser may raise nearly anything. A TypeError or the like from outside a parser is a
    bug, and is let through, so a reader checks what a file gives it with `of_type`.
    """
    try:
        yield
    except RefusalError:
        raise
    except Exception as error:
        if isinstance(error, _PROGRAMMING_ERRORS) and not _came_from_parser(error):
            raise
        raise refusal from error


def _came_from_parser(error: Exception) -> bool:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(module.partition(".")[0] in _PARSERS for module in modules)


def of_type(value: object, kind: type | UnionType) -> Any:
    """Gives back a file's value if it has the type that the format says. Call it under `refusing_failure`."""
    if not isinstance(value, kind):
        raise ValueError(f"the file has a {type(value).__name__} in place of {kind}")
    return value


def check_size(path: Path, limit_mb: int) -> None:
    if (size_mb := path.stat().st_size / _BYTES_PER_MB) > limit_mb:
        raise RefusalError(
            phrase("The file has {:,.0f} MB, and the limit for its kind is {} MB", size_mb, limit_mb),
            "Export less at a time",
        )


def read_bytes(path: Path, limit_mb: int) -> bytes:
    data = _read(path, _HEAD_BYTES)
    check_size(path, limit_mb)
    return data if len(data) < _HEAD_BYTES else _read(path, -1)


def _read(path: Path, size: int) -> bytes:
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            what = "a folder" if stat.S_ISDIR(mode) else "a device or a pipe"
            raise RefusalError(phrase("This is {}, not a file", what), "Choose a file")
        with path.open("rb") as file:
            data = file.read(size)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise RefusalError("The file does not exist", "Check its name and folder") from None
    except OSError as error:
        raise RefusalError(
            phrase("The file cannot be opened ({})", error.strerror),
            "Check that you may read it and that no other program has locked it",
        ) from None
    if not data:
        raise RefusalError("The file is empty", "Export or copy it again")
    return data
