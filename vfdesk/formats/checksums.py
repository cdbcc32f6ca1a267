"""A file's SHA-256, by which originals are named and models and training images are recognised."""

import hashlib
from pathlib import Path


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
