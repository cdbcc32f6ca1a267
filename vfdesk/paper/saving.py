"""Saves exports and reports atomically, and refuses in plain words where they cannot be written.

What comes from a library is saved with a `record`, which writes its audit entry once the draft is whole. The
file appears only after that, so there is no export that the audit trail lacks.
"""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from vfdesk.atomic_files import draft_folder, drafting, put_in_place
from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

RecordExport = Callable[[], object]


@contextmanager
def replacing(path: Path, record: RecordExport | None = None) -> Iterator[Path]:
    """Yields an owner-only draft, which takes the place of `path` when the block ends well."""
    if path.is_dir():
        raise RefusalError(phrase("{} is a folder", path.name), "Give the name of a file")
    with _refusing_unwritable(path), drafting(path) as draft:
        yield draft
        if record:
            record()


@contextmanager
def adding_to(folder: Path, record: RecordExport) -> Iterator[Path]:
    """Yields a folder whose contents then move into `folder`. Name them with `unused_path`."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    with _refusing_unwritable(folder), draft_folder(nearest) as drafts:
        yield drafts
        if added := sorted(drafts.iterdir()):
            record()
            make_folder(folder)
        for draft in added:
            put_in_place(draft, folder / draft.name)


@contextmanager
def _refusing_unwritable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RefusalError(
            phrase("{} cannot be written ({})", path.name, error.strerror or error),
            "Choose a folder that you may write to, and close the file in other programs",
        ) from error


def require_pdf_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf" or path.is_dir():
        raise RefusalError(phrase("{} is not the name of a PDF", path.name), "End it with .pdf")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise RefusalError(
            phrase("The folder {} cannot be made ({})", folder.name, error.strerror),
            "Choose one that you may write to",
        ) from error


def unused_path(folder: Path, stem: str, suffix: str = "", taken: Container[object] = ()) -> Path:
    path, number = folder / f"{stem}{suffix}", 1
    while os.path.lexists(path) or path in taken:
        number += 1
        path = folder / f"{stem}_{number}{suffix}"
    return path
