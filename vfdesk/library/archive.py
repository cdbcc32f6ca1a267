"""The format of a backup or a patient's export: a ZIP whose manifest gives every member's SHA-256.

A member's name is never a path until it has matched `_MEMBER`, so nothing can be written outside its folder.
"""

import datetime as dt
import hashlib
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, ValidationError

from vfdesk import __version__
from vfdesk.atomic_files import drafting, parts_of
from vfdesk.errors import RefusalError
from vfdesk.formats.encryption import Key, decrypting, encrypting, key_of
from vfdesk.formats.sheets import VFDESK_MANIFEST as MANIFEST
from vfdesk.library.times import utc_now
from vfdesk.phrases import phrase
from vfdesk.progress import Progress

Holds = Literal["library", "records", "patient"]  # records: a library without its originals

FORMAT = 1
MAX_MEMBERS = 2_000_000
MAX_MANIFEST_MB = 400
MAX_RECORD_MB = 200
MAX_EXPANSION = 200  # how many times its size an archive may unpack to, beyond `_FREE_MB`

_FREE_MB = 50
_MB = 1_000_000
_PLAIN = r"\w[\w .+-]{0,120}(?<![ .])"
_MEMBER = re.compile(
    rf"tables/\w+\.jsonl|originals/[0-9a-f]{{64}}(\.[a-z]{{3,4}})?|models/{_PLAIN}/{_PLAIN}|{_PLAIN}"
)
_COMPRESSED_ALREADY = (".jpg", ".jpeg", ".png", ".xlsx", ".pdf", ".safetensors")
_ANOTHER = "Use another copy of it"


class Manifest(BaseModel):
    format: int = FORMAT
    holds: Holds
    revision: str  # of the schema
    version: str = __version__
    made_at: dt.datetime
    record_problems: int = 0  # found at backup time; a restored library is sealed anew, which hides them
    checksums: dict[str, str] = {}

    @property
    def stamp(self) -> str:
        """The text that identifies this archive in the audit trail."""
        return f"of {self.made_at:%Y-%m-%d %H:%M:%S.%f} UTC"


class NotAnArchiveError(RefusalError):
    """Nothing could be restored from the file."""


def can_hold(name: str) -> bool:
    return bool(_MEMBER.fullmatch(name))


class ArchiveWriter:
    def __init__(self, archive: zipfile.ZipFile, manifest: Manifest) -> None:
        self._zip, self.manifest = archive, manifest

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        self._zip.compression = (
            zipfile.ZIP_STORED if name.endswith(_COMPRESSED_ALREADY) else zipfile.ZIP_DEFLATED
        )
        digest = hashlib.sha256()
        with self._zip.open(name, "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        self.manifest.checksums[name] = digest.hexdigest()

    def add_file(self, name: str, path: Path) -> None:
        self.add(name, parts_of(path))


@contextmanager
def writing_archive(
    path: Path,
    holds: Holds,
    revision: str,
    verifying: Progress,
    passphrase: str | None = None,
    record: Callable[[], object] | None = None,
) -> Iterator[ArchiveWriter]:
    """Writes an archive, which appears only once it is on disk, read back and audited by `record`.

    It is its owner's alone. With a passphrase, its draft too is encrypted from the first byte.
    """
    key = None if passphrase is None else Key.new(passphrase)
    manifest = Manifest(holds=holds, revision=revision, made_at=utc_now())
    try:
        with drafting(path) as draft:
            with (
                draft.open("wb") as file,
                encrypting(file, key) as plain,
                zipfile.ZipFile(plain, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                yield ArchiveWriter(archive, manifest)
                archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)
            with _reading(draft, key) as written:
                written.verify(verifying)
            if record:
                record()
    except OSError as error:
        raise RefusalError(
            phrase("{} cannot be written ({})", path.name, error.strerror or error),
            "Choose a folder that you may write to, on a disk with room",
        ) from error


class Archive:
    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._zip, self.path = archive, path
        self._check_limits()
        try:
            self.manifest = Manifest.model_validate_json(b"".join(self.chunks(MANIFEST)))
        except ValidationError:
            raise self.damaged("its manifest cannot be read") from None
        if self.manifest.format > FORMAT:
            raise self.too_new()
        if sorted(archive.namelist()) != sorted([*self.manifest.checksums, MANIFEST]):
            raise self.damaged("its members are not those that its manifest lists")

    def names(self, folder: str) -> list[str]:
        """Lists the members in a folder, without the folder's name."""
        return [name.partition("/")[2] for name in self.manifest.checksums if name.startswith(f"{folder}/")]

    def verify(self, progress: Progress) -> None:
        for done, (name, checksum) in enumerate(self.manifest.checksums.items()):
            progress(done, len(self.manifest.checksums))
            digest = hashlib.sha256()
            for chunk in self.chunks(name):
                digest.update(chunk)
            is_misnamed = name.startswith("originals/") and Path(name).stem != checksum
            if is_misnamed or digest.hexdigest() != checksum:
                raise self.damaged(f"{name} has been changed")

    def chunks(self, name: str) -> Iterator[bytes]:
        with self._member(name) as member:
            yield from iter(partial(member.read, 1 << 20), b"")

    def lines(self, name: str) -> Iterator[bytes]:
        with self._member(name) as member:
            for line in iter(partial(member.readline, MAX_RECORD_MB * _MB), b""):
                if not line.endswith(b"\n"):
                    raise self.damaged(f"a record of {name} is cut short, or over {MAX_RECORD_MB} MB")
                yield line

    def extract(self, name: str, target: Path) -> None:
        target.touch(mode=0o600, exist_ok=False)
        with target.open("wb") as file:
            file.writelines(self.chunks(name))

    def damaged(self, how: str) -> RefusalError:
        return RefusalError(phrase("{} is damaged: {}", self.path.name, how), _ANOTHER)

    def too_new(self) -> RefusalError:
        return RefusalError(
            phrase(
                "{} was written by a newer version of vfdesk, and nothing has been changed", self.path.name
            ),
            "Upgrade vfdesk to restore it",
        )

    @contextmanager
    def _member(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(name) as member:
                yield member
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            raise self.damaged(f"{name} cannot be read") from None

    def _check_limits(self) -> None:
        """Checks the members' names and stated sizes. `zipfile` never reads past a stated size."""
        members = self._zip.infolist()
        if MANIFEST not in self._zip.namelist():
            raise _not_ours(self.path)
        room = _FREE_MB * _MB + MAX_EXPANSION * self.path.stat().st_size
        if len(members) > MAX_MEMBERS or self._zip.getinfo(MANIFEST).file_size > MAX_MANIFEST_MB * _MB:
            raise self.damaged(f"it lists more than {MAX_MEMBERS:,} files")
        if sum(member.file_size for member in members) > room:
            raise self.damaged(f"it would unpack to more than {MAX_EXPANSION} times its size")
        for member in members:
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if not is_usual or not can_hold(member.filename):
                raise self.damaged(f"vfdesk never writes a member like {member.filename[:80]!a}")


@contextmanager
def reading_archive(path: Path, passphrase: str | None = None) -> Iterator[Archive]:
    if not path.is_file():
        raise RefusalError(phrase("There is no file {}", path), "Check its name and folder")
    with _reading(path, key_of(path, passphrase)) as archive:
        yield archive


@contextmanager
def _reading(path: Path, key: Key | None) -> Iterator[Archive]:
    with ExitStack() as stack:
        try:
            opened = stack.enter_context(zipfile.ZipFile(stack.enter_context(decrypting(path, key))))
        except PermissionError:
            raise RefusalError(
                phrase("You may not read {}", path.name), "Use the account that made it"
            ) from None
        except (zipfile.BadZipFile, OSError, RuntimeError, ValueError):
            raise _not_ours(path) from None
        yield Archive(opened, path)


def _not_ours(path: Path) -> RefusalError:
    return NotAnArchiveError(
        phrase("{} is not a whole backup or patient's export of vfdesk", path.name),
        "Choose another, or copy it again",
    )
