"""Files under a passphrase. All the cryptography is age's, and the `age` program can open them too.

age's passphrase mode works only in memory here, and a backup is read out of order. So a file is a ZIP of a
random age key under the passphrase, and of the content in parts, each an age file under that key.
Neither writing nor reading puts plain content on a disk.
"""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import pyrage

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

MIN_PASSPHRASE_CHARACTERS = 12
PART_BYTES = 2**22  # fixed by the format
KEY_MEMBER = "key.age"

_MAX_KEY_BYTES, _MAX_OVERHEAD_BYTES = 1_000, 10_000
_ZIP_ERRORS = (zipfile.BadZipFile, EOFError, OSError, RuntimeError, ValueError, KeyError)
_READ_ME = f"""\
vfdesk encrypted this file, and opens it with its passphrase.
Without vfdesk, unzip it and use age (age-encryption.org):

    age --decrypt --output key.txt {KEY_MEMBER}
    for part in part-*.age; do age --decrypt --identity key.txt "$part"; done > content
    rm key.txt

The content of a backup or a patient's export is a ZIP. That of a grading file is JSON.
"""


class PassphraseError(RefusalError):
    """The passphrase is missing or wrong, so asking for it may help."""


@dataclass(frozen=True, slots=True)
class Key:
    """A file's key. Making or unlocking one takes about a second, which makes guessing slow."""

    identity: Any = field(repr=False)
    locked: bytes = field(repr=False)

    @classmethod
    def new(cls, passphrase: str) -> Self:
        check_new_passphrase(passphrase)
        identity = pyrage.x25519.Identity.generate()
        return cls(identity, pyrage.passphrase.encrypt(f"{identity}\n".encode(), passphrase))


def check_new_passphrase(passphrase: str) -> None:
    if len(passphrase.strip()) < MIN_PASSPHRASE_CHARACTERS:
        raise RefusalError(
            phrase("The passphrase has fewer than {} characters", MIN_PASSPHRASE_CHARACTERS),
            "Use four or more unrelated words",
        )


def is_encrypted(path: Path) -> bool:
    """Tells an encrypted file by the name of its first member, which even a truncated copy has."""
    name_offset, name = 30, KEY_MEMBER.encode()
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(name_offset + len(name))[name_offset:] == name
    except OSError:
        return False


def key_of(path: Path, passphrase: str | None, known: Key | None = None) -> Key | None:
    """Unlocks the file's key; None if it is not encrypted. Passing a `known` key may spare the wait."""
    if not is_encrypted(path):
        return None
    with _opened(path) as container:
        locked = _member(container, KEY_MEMBER, _MAX_KEY_BYTES, path)
    if known and known.locked == locked:
        return known
    if not passphrase:
        raise PassphraseError(
            phrase("{} is encrypted", path.name), "Give its passphrase; in a script, with --passphrase-file"
        )
    try:
        text = pyrage.passphrase.decrypt(locked, passphrase).decode()
        return Key(pyrage.x25519.Identity.from_str(text.strip()), locked)
    except (ValueError, pyrage.IdentityError):
        raise _damaged(path) from None
    except pyrage.DecryptError as error:
        if "work" in str(error):  # age refuses a key that would take many times longer than its own
            raise RefusalError(
                phrase("This computer is too slow or too busy to unlock {}", path.name),
                "Close other programs and try again, or use a faster one",
            ) from None
        # Damage has already failed the member's CRC.
        raise PassphraseError(
            phrase("That is not the passphrase of {}", path.name), "Check Caps Lock and the keyboard's layout"
        ) from None


@contextmanager
def encrypting(file: IO[bytes], key: Key | None) -> Iterator[IO[bytes]]:
    """A stream that encrypts what is written to `file`. Without a key, it stays plain."""
    if key is None:
        yield file
        return
    with zipfile.ZipFile(file, "w") as container:
        container.writestr(zipfile.ZipInfo(KEY_MEMBER), key.locked)
        container.writestr(zipfile.ZipInfo("README.txt"), _READ_ME)
        parts = _PartWriter(container, key)
        with io.BufferedWriter(parts) as plain:
            yield plain
        parts.end_part()


@contextmanager
def decrypting(path: Path, key: Key | None) -> Iterator[IO[bytes]]:
    """The content, which can be read in any order. Without a key, the file as it is."""
    if key is None:
        with path.open("rb") as file:
            yield file
        return
    with _opened(path) as container, io.BufferedReader(_PartReader(container, key, path)) as plain:
        yield plain


def encrypted(content: bytes, key: Key | None) -> bytes:
    with encrypting(file := io.BytesIO(), key) as plain:
        plain.write(content)
    return file.getvalue()


class _PartWriter(io.RawIOBase):
    def __init__(self, container: zipfile.ZipFile, key: Key) -> None:
        self._container, self._recipient = container, key.identity.to_public()
        self._pending, self._count = bytearray(), 0

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        taken = memoryview(data)[: PART_BYTES - len(self._pending)]
        self._pending += taken
        if len(self._pending) == PART_BYTES:
            self.end_part()
        return len(taken)

    def end_part(self) -> None:
        """Writes the pending part.

        The last is never full, and may be empty, which shows that none is lost.
        """
        part = pyrage.encrypt(bytes(self._pending), [self._recipient])
        self._pending.clear()
        self._container.writestr(zipfile.ZipInfo(_part_name(self._count)), part)
        self._count += 1


class _PartReader(io.RawIOBase):
    def __init__(self, container: zipfile.ZipFile, key: Key, path: Path) -> None:
        self._container, self._key, self._path = container, key, path
        self._last = sum(name.startswith("part-") for name in container.namelist()) - 1
        self._held, self._position = (self._last, self._decrypted(self._last)), 0
        self._size = self._last * PART_BYTES + len(self._held[1])

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError("a position before the start")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, PART_BYTES)
        if self._held[0] != number:
            self._held = number, self._decrypted(number)
        room = memoryview(buffer)
        piece = self._held[1][start : start + len(room)]
        room[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _decrypted(self, number: int) -> bytes:
        part = _member(self._container, _part_name(number), PART_BYTES + _MAX_OVERHEAD_BYTES, self._path)
        try:
            plain: bytes = pyrage.decrypt(part, [self._key.identity])
        except (pyrage.DecryptError, OSError):
            raise _damaged(self._path) from None
        if not (len(plain) < PART_BYTES if number == self._last else len(plain) == PART_BYTES):
            raise _damaged(self._path)
        return plain


def _part_name(number: int) -> str:
    return f"part-{number:08}.age"


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except _ZIP_ERRORS:
        raise _damaged(path) from None


def _member(container: zipfile.ZipFile, name: str, max_bytes: int, path: Path) -> bytes:
    try:
        member = container.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED or member.compress_size > max_bytes:
            raise _damaged(path)
        return container.read(member)
    except _ZIP_ERRORS:
        raise _damaged(path) from None


def _damaged(path: Path) -> RefusalError:
    return RefusalError(
        phrase("{} is damaged or cut short, so it cannot be decrypted", path.name), "Use another copy of it"
    )
