"""The libraries that this account has chosen. The window and the commands open the last one."""

import json
from pathlib import Path

from platformdirs import user_config_path

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase

_KEPT = 8


def _file() -> Path:
    return user_config_path("vfdesk", appauthor=False) / "libraries.json"


def remembered_libraries() -> list[str]:
    """Lists the libraries, newest first.

    A damaged list is refused: falling back to the default library would file patients in the wrong one
    unnoticed.
    """
    try:
        places = json.loads(_file().read_bytes())
    except FileNotFoundError:
        return []
    except (OSError, ValueError, RecursionError):
        places = None
    if not isinstance(places, list) or not all(isinstance(place, str) for place in places):
        raise RefusalError(
            phrase("{} cannot be read, so it is not known which library is yours", _file()),
            "Choose one in the window, or with `vfdesk library use`",
        )
    return places


def remember_library(place: str) -> None:
    try:
        others = [other for other in remembered_libraries() if other != place]
    except RefusalError:
        others = []
    try:
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(_file(), [json.dumps([place, *others][:_KEPT], indent=1).encode()])
    except OSError as error:
        raise RefusalError(
            phrase("The choice of library cannot be remembered ({})", error.strerror),
            phrase("Make {} writable", _file().parent),
        ) from error
