"""Imported files, kept unchanged and named by their SHA-256."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.formats.checksums import file_checksum


def original_name(path: Path, digest: str) -> str:
    """The suffix stays, so that the file opens elsewhere; one that might hold a name or an ID does not."""
    suffix = path.suffix.lower()
    return digest + (suffix if re.fullmatch(r"\.[a-z]{3,4}", suffix) else "")


class Originals:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str) -> Path:
        """A checked path: the file is there, and is what was imported."""
        path = self._place(name)
        if not path.is_file() or file_checksum(path) != path.stem:
            raise RefusalError(
                f"The library's copy of this file, {name}, is missing or has been changed",
                "Restore it from a backup, or remove the examination and import it again",
            )
        return path

    def keep(self, source: Path, digest: str) -> str:
        """Once this returns the copy is whole and on disk, so a row may refer to it."""
        name = original_name(source, digest)
        target = self._place(name)
        try:
            if not (target.is_file() and file_checksum(target) == digest):
                self._copy(source, target)
        except OSError as error:
            raise RefusalError(
                f"The file cannot be copied into the library ({error.strerror})",
                "Check that it is still there and that the library's disk has room",
            ) from error
        return name

    def _place(self, name: str) -> Path:
        return self._folder / name[:2] / name

    def _copy(self, source: Path, target: Path) -> None:
        for folder in (self._folder, target.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=target.parent, suffix=".partial")  # owner-only
        partial = Path(name)
        try:
            with os.fdopen(handle, "wb") as copy, source.open("rb") as original:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())
            if file_checksum(partial) != target.stem:
                raise RefusalError("The file has changed since it was read", "Import it again")
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """A rename survives a power cut only once its folder is flushed. Windows cannot open a folder."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
