"""Owner-only files that are whole or absent, even after a power cut."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

PART_BYTES = 4 * 2**20


def parts_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while part := file.read(PART_BYTES):
            yield part


def write_whole(path: Path, parts: Iterable[bytes]) -> None:
    """The draft is hidden, so that no watcher takes it."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as draft:
            draft.writelines(parts)
            draft.flush()
            sync(draft.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync(handle: int) -> None:
    """On macOS, fsync stops at the drive's cache. Some file systems there offer nothing more."""
    os.fsync(handle)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)


def sync_folder(folder: Path) -> None:
    """A rename survives a power cut only once its folder is flushed. Windows cannot open a folder."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            sync(handle)
        finally:
            os.close(handle)
