"""Salted hashes by which a bundle knows its training patients without naming them."""

import hashlib
import secrets
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from pydantic import BaseModel


def digest(salt: str, mark: str) -> str:
    return hashlib.sha256(f"{salt}:{mark}".encode()).hexdigest()[:16]


def image_mark(file_checksum: str) -> str:
    return f"image {file_checksum}"


class Fingerprints(BaseModel, frozen=True):
    salt: str
    digests: str  # joined by spaces, which keeps a card readable

    @classmethod
    def of(cls, marks: Iterable[str]) -> Self:
        salt = secrets.token_hex(16)
        return cls(salt=salt, digests=" ".join(sorted({digest(salt, mark) for mark in marks})))

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.digests.split())

    def knows(self, marks: Iterable[str]) -> bool:
        return any(digest(self.salt, mark) in self._known for mark in marks)
