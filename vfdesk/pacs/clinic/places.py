"""Where this workstation keeps its connections and its arrivals. None of it is in the library."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path, user_data_path

_ABANDONED_AFTER_S = 24 * 3600


def settings_file() -> Path:
    return user_config_path("vfdesk", appauthor=False) / "pacs.json"


def arrivals_folder() -> Path:
    return user_data_path("vfdesk", appauthor=False) / "arrivals"


def own_folder(name: str) -> Path:
    """A folder for arrivals that only its owner can open, made if it is missing."""
    arrivals_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = arrivals_folder() / name
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    """A temporary folder under vfdesk's own, so that what a crash leaves can be found again."""
    sweep_temporary()
    return tempfile.TemporaryDirectory(dir=own_folder("temporary"), ignore_cleanup_errors=True)


def sweep_temporary() -> None:
    """Deletes old temporary folders, and old hidden drafts of the inbox and the receiver.

    Younger ones may be another window's.
    """
    for pattern in ("temporary/*", "inbox/.*", "received/*/.*"):
        for path in arrivals_folder().glob(pattern):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_S:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
