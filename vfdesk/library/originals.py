"""The originals: imported files, kept unchanged and named by their SHA-256."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vfdesk.atomic_files import parts_of, write_whole
from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

_NAME = re.compile(r"[0-9a-f]{64}(\.[a-z]{3,4})?")


def original_name(path: Path, digest: str) -> str:
    """Keeps the suffix, so that other programs open the file, unless it might hold a name or an ID."""
    suffix = path.suffix.lower()
    return digest + (suffix if re.fullmatch(r"\.[a-z]{3,4}", suffix) else "")


class Originals(ABC):
    @abstractmethod
    def names(self) -> list[str]:
        """Lists every original in sorted order, whether or not a row refers to it."""

    @abstractmethod
    def parts(self, name: str) -> Iterator[bytes]:
        """Yields the file's bytes without checking them. A missing file yields nothing."""

    @abstractmethod
    def path(self, name: str) -> Path:
        """Returns a path on this machine, after checking that the file is what was imported."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """Deletes the file for good."""

    @abstractmethod
    def _write(self, name: str, parts: Iterable[bytes]) -> None:
        """Writes the whole file to disk, or nothing."""

    def is_intact(self, name: str) -> bool:
        digest = hashlib.sha256()
        for part in self.parts(name):
            digest.update(part)
        return digest.hexdigest() == name[:64]

    def checked_parts(self, name: str) -> Iterator[bytes]:
        """Yields the file's bytes, and refuses at the end if they are not what was imported."""
        return _checked(name, self.parts(name), _damaged(name))

    def keep(self, source: Path, digest: str) -> str:
        """Copies a file in and returns its name. The copy is then on disk, so a row may refer to it."""
        name = original_name(source, digest)
        self.put(name, parts_of(source))
        return name

    def put(self, name: str, parts: Iterable[bytes]) -> None:
        """Leaves an intact copy as it is, and replaces a damaged one. The bytes must have the name's hash."""
        if not _NAME.fullmatch(name):
            raise RefusalError("An original's name is not a SHA-256", "Run `vfdesk check` on its library")
        try:
            if not self.is_intact(name):
                changed = RefusalError("The file has changed since it was read", "Import it again")
                self._write(name, _checked(name, parts, changed))
        except OSError as error:
            raise RefusalError(
                phrase("The file cannot be copied into the library ({})", error.strerror),
                "Check that it is still there and that the library's disk has room",
            ) from error


class FolderOriginals(Originals):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("??/*") if _NAME.fullmatch(path.name))

    def parts(self, name: str) -> Iterator[bytes]:
        with suppress(FileNotFoundError):
            yield from parts_of(self._place(name))

    def path(self, name: str) -> Path:
        if not self.is_intact(name):
            raise _damaged(name)
        return self._place(name)

    def delete(self, name: str) -> None:
        self._place(name).unlink(missing_ok=True)

    def _place(self, name: str) -> Path:
        return self._folder / name[:2] / name

    def _write(self, name: str, parts: Iterable[bytes]) -> None:
        target = self._place(name)
        for folder in (self._folder, target.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(target, parts)


def _damaged(name: str) -> RefusalError:
    return RefusalError(
        phrase("The library's copy of this file, {}, is missing or has been changed", name),
        "Restore it from a backup, or remove the examination and import it again",
    )


def _checked(name: str, parts: Iterable[bytes], refusal: RefusalError) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
        yield part
    if digest.hexdigest() != name[:64]:
        raise refusal
