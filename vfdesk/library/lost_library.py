"""What shows that a library once existed, so that a lost one is never taken for a new one."""

import hashlib
import os
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from vfdesk.errors import RefusalError
from vfdesk.library.location import DATABASE_NAME, Location, Server, locate
from vfdesk.library.recent_libraries import remembered_libraries
from vfdesk.phrases import phrase

_LEFT_BESIDE = (f"originals/??/{'[0-9a-f]' * 64}*", "backups/before-upgrade-*.zip", "library.worklist-*.json")


class Opening(Enum):
    USUAL = auto()  # starts a library only where there never was one
    READ_ONLY = auto()  # starts none, upgrades none and writes nothing
    ANEW = auto()  # starts one even in place of a lost one, because the user has asked for that


class NoLibraryError(RefusalError):
    """A mistyped folder must not become an empty library that looks as if every patient were lost."""


class LostLibraryError(NoLibraryError):
    def __init__(self, location: Location, how: str, remedy: str = "") -> None:
        usual = "Restore a backup there with `vfdesk restore FILE`, or start afresh with `vfdesk library new`"
        if isinstance(location, Path) and not location.exists():
            usual = f"If its disk is not connected, connect it. Otherwise {usual[0].lower()}{usual[1:]}"
        super().__init__(f"The library in {place_of(location)} {how}", remedy or usual)


def no_library(location: Location) -> NoLibraryError:
    kind = "address" if isinstance(location, Server) else "folder"
    return NoLibraryError(
        phrase("There is no library in {}", place_of(location)), phrase("Check the {}", kind)
    )


def place_of(location: Location) -> str:
    return str(
        location if isinstance(location, Server) or location.name != DATABASE_NAME else location.parent
    )


def has_existed(location: Location) -> bool:
    """Whether a library was ever here.

    Version 0.1.0 wrote no marks, so the other files that it left count too.
    """
    for mark in _marks(location):
        with suppress(OSError):
            if mark.exists():
                return True
    if isinstance(location, Server):
        if (user_cache_path("vfdesk", appauthor=False) / "servers" / location.folder_name).exists():
            return True
    elif location.name == DATABASE_NAME and any(any(location.parent.glob(left)) for left in _LEFT_BESIDE):
        return True
    with suppress(RefusalError):
        return _name(location) in {_name(locate(place)) for place in remembered_libraries() if place}
    return False


def leave_marks(location: Location) -> None:
    """Records that the library exists. A folder that cannot be written does not stop it from opening."""
    for mark in _marks(location):
        with suppress(OSError):
            if not mark.exists():
                mark.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                mark.touch(mode=0o600)


def _marks(location: Location) -> list[Path]:
    """Returns the paths of the marks.

    One beside the database tells other accounts; one in this account's settings outlasts the library's folder
    and disk.
    """
    own = user_config_path("vfdesk", appauthor=False) / "opened-libraries" / _name(location)
    return [own] if isinstance(location, Server) else [own, location.with_name(f".{location.name}.exists")]


def _name(location: Location) -> str:
    if isinstance(location, Server):
        return location.folder_name
    return hashlib.sha256(os.fsencode(location)).hexdigest()[:16]
