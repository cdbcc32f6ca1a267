"""Writing a file so that a failure leaves the earlier one, or none, and never half of a new one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vfdesk.errors import RefusalError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an owner-only draft, which takes the place of `path` when the block ends well."""
    with _drafting(path) as draft:
        draft.touch(mode=0o600)
        yield draft


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which must not be there yet."""
    with _drafting(path) as draft:
        draft.mkdir(mode=0o700)
        yield draft


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".vfdesk-") as folder:
            draft = Path(folder) / path.name
            yield draft
            draft.replace(path)
    except OSError as error:
        raise RefusalError(
            f"{path.name} cannot be written ({error.strerror or error})",
            "Choose a folder that you may write to, and close the file in other programs",
        ) from error


def require_pdf_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf" or path.is_dir():
        raise RefusalError(f"{path.name} is not the name of a PDF", "End it with .pdf")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RefusalError(
            f"The folder {folder.name} cannot be made ({error.strerror})", "Choose one that you may write to"
        ) from error


def unused(folder: Path, stem: str, suffix: str = "") -> Path:
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}_{number}{suffix}"
    return path
