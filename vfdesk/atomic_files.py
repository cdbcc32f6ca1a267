"""Writes files so that a failure or a power cut leaves the earlier file, or none, but never half a new one.

A file is written as a hidden draft, which folder watchers pass over, and then `put_in_place` renames it.
"""

import errno
import os
import secrets
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PART_BYTES = 4 * 2**20

# A folder cannot be synced on some network drives, nor by someone who may write to it but not list it.
_FOLDER_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EBADF, errno.EACCES)


def put_in_place(draft: Path, target: Path) -> None:
    """Syncs a finished file or folder, renames it to `target`, and syncs the folder that then holds it."""
    _sync_tree(draft)
    draft.replace(target)
    _sync_folder(target.parent)


def write_whole(path: Path, parts: Iterable[bytes], *, owner_only: bool = True) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if owner_only else 0o666)
    try:
        with os.fdopen(handle, "wb") as file:
            file.writelines(parts)
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yields an empty owner-only file of the same name, which replaces `path` if the block ends well."""
    with draft_folder(path.parent) as folder:
        draft = folder / path.name
        draft.touch(mode=0o600)
        yield draft
        put_in_place(draft, path)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yields a hidden owner-only folder for drafts, and deletes it with whatever is left in it."""
    with tempfile.TemporaryDirectory(dir=parent, prefix=".vfdesk-") as folder:
        yield Path(folder)


def parts_of(path: Path) -> Iterator[bytes]:
    """Reads a file in parts, so that a large one is copied in little memory."""
    with path.open("rb") as file:
        while part := file.read(PART_BYTES):
            yield part


def sync(handle: int) -> None:
    """Waits until an open file's contents are on the disk."""
    os.fsync(handle)
    if sys.platform == "darwin":  # there fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # some file systems offer nothing more
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)


def _sync_tree(path: Path) -> None:
    if path.is_dir():
        for child in path.iterdir():
            _sync_tree(child)
        _sync_folder(path)
    else:
        _open_and_sync(path, os.O_RDWR)  # Windows syncs only a file that is open for writing


def _sync_folder(folder: Path) -> None:
    """A rename survives a power cut only once its folder is synced. Windows cannot open a folder."""
    if os.name == "posix":
        try:
            _open_and_sync(folder, os.O_RDONLY)
        except OSError as error:
            if error.errno not in _FOLDER_CANNOT_SYNC:
                raise


def _open_and_sync(path: Path, flags: int) -> None:
    handle = os.open(path, flags)
    try:
        sync(handle)
    finally:
        os.close(handle)
