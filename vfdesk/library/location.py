"""Where a library is: an SQLite file, or a database on a PostgreSQL server."""

import getpass
import hashlib
import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from vfdesk.errors import RefusalError
from vfdesk.library.recent_libraries import remembered_libraries
from vfdesk.phrases import phrase

DATABASE_NAME = "library.sqlite"
DEFAULT_PORT = 5432
_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding", "gssencmode")
_LIKE_AN_ADDRESS = re.compile(
    r"[^/\\]*@[^/\\]*(/[^/\\]*)?$|(.*[\s;])?(host|dbname|password)\s*=", re.IGNORECASE
)
_FORM = "Give a folder, or postgresql://USER@HOST/DATABASE"


@dataclass(frozen=True, slots=True)
class Server:
    """A server's address. It has no password, so it may be shown, stored and passed to another process."""

    host: str
    port: int
    database: str
    user_name: str
    options: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        import sqlalchemy as sa

        url = sa.URL.create("postgresql", self.user_name, None, self.host, self.port, self.database)
        return url.update_query_pairs(self.options).render_as_string()

    @property
    def folder_name(self) -> str:
        """Names the folder for what a workstation keeps about this library, whoever is signed in."""
        return hashlib.sha256(f"{self.host}:{self.port}/{self.database}".encode()).hexdigest()[:16]

    @property
    def is_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


Location = Path | Server


def account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # an account without a name, as in some containers
        return "unknown"


def default_location() -> Path:
    return (user_data_path("vfdesk", appauthor=False) / "library" / DATABASE_NAME).resolve()


def locate(text: str | Location | None = None) -> Location:
    """Finds the library that the text names, or else the one in use.

    No refusal quotes a URL, which may hold a password.
    """
    if isinstance(text, Server):
        return text
    text = str(text or os.environ.get("VFDESK_LIBRARY") or "")
    if not text:
        return _last_chosen()
    if "://" in text or text.lower().startswith(tuple(f"{scheme}:" for scheme in _SCHEMES)):
        return _from_url(text.strip())
    try:
        path = Path(text).expanduser().resolve()
        names_a_file = path.is_file() or (path.suffix in (".sqlite", ".db") and not path.is_dir())
        is_mistyped = _LIKE_AN_ADDRESS.match(text) and not path.exists()
    except (OSError, ValueError, RuntimeError):
        raise RefusalError(
            "The library's folder cannot be reached, or has an impossible name",
            "Choose another in the window, or with `vfdesk library use`",
        ) from None
    if is_mistyped:  # else a folder would be named after the password
        raise RefusalError("This looks like a server's address, but does not start as one", _FORM)
    return path if names_a_file else path / DATABASE_NAME


def _last_chosen() -> Location:
    last = next((locate(place) for place in remembered_libraries() if place), default_location())
    if isinstance(last, Path) and last != default_location() and not last.parent.is_dir():
        raise RefusalError(
            phrase("The library that was chosen last, in {}, is not there", last.parent),
            "Connect its disk, or choose another in the window or with `vfdesk library use`. "
            "If it is lost, restore its last backup with `vfdesk restore FILE --library FOLDER`",
        )
    return last


def _from_url(text: str) -> Location:
    import sqlalchemy as sa  # slow to import, and a command that is given files needs only the folder

    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise RefusalError("The library's address cannot be read", _FORM) from None
    if url.drivername == "sqlite" and url.database and url.database != ":memory:":
        return Path(url.database).resolve()
    if url.drivername.lower() not in _SCHEMES:
        raise RefusalError("A library is kept in an SQLite file or on a PostgreSQL server", _FORM)
    if url.password is not None or any("password" in option.lower() for option in url.query):
        raise RefusalError(
            "The library's address holds a password, which other programs could read",
            "Leave it out, and put it in the system's keyring with `vfdesk library login`",
        )
    if not url.host or not url.database or not 0 < (url.port or DEFAULT_PORT) < 2**16:
        raise RefusalError("The library's address lacks its server or database, or has a wrong port", _FORM)
    if any(option not in _OPTIONS for option in url.query):
        raise RefusalError(
            "The library's address has an unknown option", phrase("Use only {}", ", ".join(_OPTIONS))
        )
    options = tuple(sorted((option, values[-1]) for option, values in url.normalized_query.items()))
    user_name = url.username or os.environ.get("VFDESK_USER") or account_name()
    return Server(url.host, url.port or DEFAULT_PORT, url.database, user_name, options)
