"""The files in a folder, without what systems and programs leave there."""

import os
from pathlib import Path

from vfdesk.clinic.importing.candidates import Unreadable
from vfdesk.progress import Progress

_CLUTTER = {"thumbs.db", "desktop.ini", "dicomdir", "__macosx"}


def files_in(path: Path, unreadable: list[Unreadable], progress: Progress) -> list[Path]:
    """The files under a path, which may itself be a file. Closed and empty folders go to `unreadable`."""
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        return [path]

    def closed(error: OSError) -> None:
        message = f"The folder cannot be opened ({error.strerror}). Check that you may read it."
        unreadable.append(Unreadable(Path(error.filename).name, message))

    files: list[Path] = []
    for folder, subfolders, names in os.walk(path, onerror=closed):
        progress(0, 0)
        subfolders[:] = without_clutter(subfolders)
        files += (Path(folder, name) for name in without_clutter(names))
    if not files:
        unreadable.append(Unreadable(path.name, "The folder holds no files. Choose another."))
    return files


def without_clutter(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "~$")) and name.lower() not in _CLUTTER)
