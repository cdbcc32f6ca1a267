"""Servers' passwords, which are kept in the system's keyring and nowhere else."""

from contextlib import suppress

import keyring
from keyring.errors import KeyringError

from vfdesk.errors import RefusalError
from vfdesk.library.location import Server

_SERVICE = "vfdesk"


def _entry(server: Server) -> str:
    return f"{server.user_name}@{server.host}:{server.port}/{server.database}"


def kept_password(server: Server) -> str | None:
    """Returns the stored password, or None. A missing keyring is no error: the server may not ask for one."""
    try:
        return keyring.get_password(_SERVICE, _entry(server))
    except KeyringError:
        return None


def keep_password(server: Server, password: str) -> None:
    with suppress(KeyringError):
        keyring.set_password(_SERVICE, _entry(server), password)
    if kept_password(server) != password:
        raise RefusalError(
            "The password cannot be remembered, as this system's keyring is missing or locked",
            "Unlock or install one, such as GNOME Keyring, or sign in in the window without keeping it",
        )


def forget_password(server: Server) -> None:
    if kept_password(server) is not None:
        keyring.delete_password(_SERVICE, _entry(server))
