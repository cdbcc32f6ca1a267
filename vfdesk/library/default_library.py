"""Opens a library that must exist, or chooses the one that this account uses from now on."""

from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.library.location import Location, Server, default_location, locate
from vfdesk.library.lost_library import LostLibraryError, Opening, has_existed, no_library
from vfdesk.library.passwords import forget_password, keep_password
from vfdesk.library.recent_libraries import remember_library


def check_exists(location: Location) -> None:
    if isinstance(location, Path) and not location.is_file() and location != default_location():
        raise (
            LostLibraryError(location, "is not there any more")
            if has_existed(location)
            else no_library(location)
        )


def open_existing(place: str | None) -> Library:
    """Refuses a missing library, so that an unmounted disk is not checked or backed up as an empty one."""
    check_exists(location := locate(place))
    return Library(location)


def choose_library(
    location: Location,
    password: str = "",
    user_name: str = "",
    keep: bool | None = None,
    opening: Opening = Opening.USUAL,
) -> Library:
    """Opens the library and remembers it. `keep` puts the password in the keyring, or takes it out."""
    library = Library(location, password, user_name, opening)
    try:
        if isinstance(location, Server) and keep is False:
            forget_password(location)
        elif isinstance(location, Server) and keep and password:
            keep_password(location, password)
        remember_library(str(location))
    except RefusalError:
        library.close()
        raise
    return library
