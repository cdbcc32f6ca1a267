"""What is particular to a library on a PostgreSQL server."""

import re
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg import errors
from sqlalchemy.exc import DBAPIError

from vfdesk.errors import RefusalError
from vfdesk.library import server_roles
from vfdesk.library.backend import LOCK_WAIT_S, DatabaseBackend, OutOfReachError, SignInError, busy_refusal
from vfdesk.library.location import Server
from vfdesk.library.passwords import keep_password, kept_password
from vfdesk.library.roles import Role, User, not_allowed, unknown_user
from vfdesk.library.seals import SEALS, SWITCH
from vfdesk.phrases import phrase

WRITERS_LOCK = int.from_bytes(b"vfdesk")
# Each end notices within about 20 seconds that the other has gone, so that a workstation that is unplugged
# in the middle of a change frees the others before their own wait runs out.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3}
_SESSION = {
    "default_transaction_isolation": r"read\ committed",  # a writer must see what it has waited for
    "search_path": "public",
    SWITCH: "on",
    "bytea_output": "hex",  # a row's seal is of its text, which these two settings would change
    "extra_float_digits": 1,
    "tcp_user_timeout": 20_000,
    **{f"tcp_{name}": value for name, value in _KEEPALIVES.items()},
}


def tls_options(server: Server) -> dict[str, str]:
    """Requires another machine to use TLS and prove who it is, by a certificate or by the password."""
    stated = dict(server.options)
    if "sslrootcert" in stated:
        return {"sslmode": "verify-full"} | stated
    if server.is_this_machine or "sslmode" in stated:
        return stated
    return {"sslmode": "require", "channel_binding": "require"} | stated


class PostgresqlBackend(DatabaseBackend):
    has_passwords = True

    def __init__(self, server: Server, password: str | None) -> None:
        self._server, self._password = server, password or kept_password(server)
        session = _SESSION | {"lock_timeout": f"{LOCK_WAIT_S}s"}
        arguments: dict[str, Any] = {
            "host": server.host,
            "port": server.port,
            "dbname": server.database,
            "user": server.user_name,
            "application_name": "vfdesk",
            "client_encoding": "UTF8",
            "connect_timeout": 10,
            "tcp_user_timeout": 20_000,
            "options": " ".join(f"-c {name}={value}" for name, value in session.items()),
            **_KEEPALIVES,
            **tls_options(server),
        }
        # The ping replaces a connection that was dropped while it lay idle.
        url = sa.URL.create("postgresql+psycopg")
        super().__init__(server.user_name, url, arguments, pool_pre_ping=True, pool_size=3)
        sa.event.listen(self.engine, "do_connect", self._add_password)

    def _add_password(self, _dialect: object, _record: object, _args: object, named: dict[str, Any]) -> None:
        named["password"] = self._password

    def begin(self, connection: sa.Connection, writes: bool) -> None:
        if writes:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def refusal(self, error: DBAPIError, writes: bool) -> RefusalError:
        cause = error.orig
        assert isinstance(cause, psycopg.Error)
        if error.connection_invalidated:
            return _dropped(writes, committing=error.statement is None)
        if isinstance(cause, errors.LockNotAvailable):
            return busy_refusal()
        if isinstance(cause, errors.InsufficientPrivilege):
            return not_allowed(self.user) if self.user else unknown_user(self.user_name)
        if isinstance(cause, errors.RaiseException):  # one of `server_roles`' own
            return RefusalError(str(cause.diag.message_primary), str(cause.diag.message_hint))
        if isinstance(cause, psycopg.OperationalError) and cause.sqlstate is None:
            return self._not_connected(cause)
        # Only the first line: the others may quote a patient's row.
        said = cause.diag.message_primary or str(cause).partition("\n")[0]
        return RefusalError(
            phrase("The library cannot be {} ({})", "written" if writes else "read", said),
            "Ask whoever runs its server to check it, and that its disk has room",
        )

    def owner_name(self, connection: sa.Connection) -> str:
        return server_roles.owner_name(connection)

    def admitted(self, connection: sa.Connection) -> dict[str, Role]:
        return server_roles.members(connection)

    def sign_in(self, connection: sa.Connection) -> User:
        if not server_roles.is_owner(connection):
            return super().sign_in(connection)
        self.user = User(self.user_name, Role.ADMINISTRATOR)
        return self.user

    def admit(self, connection: sa.Connection, name: str, role: Role | None, password: str | None) -> None:
        server_roles.set_user(connection, name, role, password)

    def set_own_password(self, connection: sa.Connection, password: str) -> None:
        server_roles.set_own_password(connection, self.user_name, password)

    def use_password(self, password: str) -> None:
        self._password = password
        if kept_password(self._server) is not None:
            keep_password(self._server, password)

    def is_encrypted(self, connection: sa.Connection) -> bool:
        return bool(connection.scalar(sa.text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")))

    def shows_earlier_use(self, connection: sa.Connection) -> bool:
        """vfdesk's functions outlast its tables."""
        return bool(connection.scalar(sa.text("SELECT count(*) FROM pg_proc WHERE proname ~ '^vfdesk_'")))

    def clear_remains(self) -> None:
        with self.engine.begin() as connection:
            self.begin(connection, writes=True)
            if set(sa.inspect(connection).get_table_names()) <= {"alembic_version", SEALS}:
                connection.exec_driver_sql(f"DROP TABLE IF EXISTS alembic_version, {SEALS}")

    def may_upgrade(self, connection: sa.Connection) -> bool:
        return server_roles.is_owner(connection)

    def upgraded(self, connection: sa.Connection) -> None:
        server_roles.grant(connection)

    def _not_connected(self, cause: psycopg.Error) -> RefusalError:
        server, said = self._server, str(cause).partition("\n")[0].rpartition("failed: ")[2]
        if cause.pgconn is not None and cause.pgconn.needs_password:
            return SignInError(
                phrase("The library on {} needs the password of {}", server.host, server.user_name),
                "Sign in, in the window or with `vfdesk library login`",
            )
        # The server speaks its own language. Its other refusals after a password name the database.
        is_of_user = _quotes(said, server.user_name) and not said.endswith("does not exist")
        is_of_user &= server.database == server.user_name or not _quotes(said, server.database)
        if "authentication failed" in said or (is_of_user and cause.pgconn and cause.pgconn.used_password):
            return SignInError(
                phrase(
                    "The library on {} does not accept this password for {}", server.host, server.user_name
                ),
                "Sign in again, in the window or with `vfdesk library login`",
            )
        if "pg_hba.conf" in said:  # it ends with "SSL encryption", which is not what is wrong
            return RefusalError(
                phrase("The server {} does not let this user in from here ({})", server.host, said),
                "Check the address, and ask whoever runs the server for a line in its pg_hba.conf",
            )
        if any(word in said for word in ("SSL", "certificate", "channel binding")):
            return RefusalError(
                phrase("No secure connection to {} can be made ({})", server.host, said),
                "Ask whoever runs the server to turn on TLS, or for its certificate",
            )
        return OutOfReachError(
            phrase("The library on {}, port {}, cannot be reached ({})", server.host, server.port, said),
            "Check the address, the network and the server, and try again",
        )


def _quotes(message: str, name: str) -> bool:
    """Whether the name stands in any language's quotation marks, and is not just part of a word."""
    return bool(re.search(rf"[^\w\s.-]\s?{re.escape(name)}\s?[^\w\s.-]", message))


def _dropped(writes: bool, committing: bool) -> RefusalError:
    if writes and committing:
        return OutOfReachError(
            "The connection to the library was lost just as this change was being saved",
            "Look whether it is there before you make it again",
        )
    return OutOfReachError(
        "The connection to the library was lost" + (", and this change was not saved" if writes else ""),
        "Try again: vfdesk reconnects by itself",
    )
