"""The library's named users. The account that owns the database, or its file, is always an administrator."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.library import audit
from vfdesk.library.database import Database
from vfdesk.library.roles import Role, unknown_user
from vfdesk.library.schema import users
from vfdesk.phrases import phrase

MIN_PASSWORD_CHARACTERS = 10
_MAX_NAME_BYTES = 63  # PostgreSQL's
_NAME = re.compile(r"(?!pg_|vfdesk_|(public|none)$)\w([\w .@'-]*[\w.])?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    role: Role
    is_owner: bool
    can_sign_in: bool  # one who was copied from another library has no login on this server yet


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._backend = database.backend
        self.have_passwords = database.backend.has_passwords

    def all(self) -> list[Account]:
        with self._database.reading() as connection:
            admitted, owner = self._backend.admitted(connection), self._backend.owner_name(connection)
            listed = {name: Role(role) for name, role in connection.execute(users.select())} | admitted
        names = sorted(listed, key=str.casefold)
        return [Account(name, listed[name], name == owner, name in admitted) for name in names]

    def add(self, name: str, role: Role, password: str | None = None) -> None:
        """Adds a user. A server needs a password, unless it already has a login of that name."""
        if not _NAME.fullmatch(name) or len(name.encode()) > _MAX_NAME_BYTES:
            raise RefusalError(
                "This cannot be a user's name",
                phrase("Use up to {} letters, digits, dots and spaces", _MAX_NAME_BYTES),
            )
        with self._database.writing() as connection:
            if any(each.name.casefold() == name.casefold() for each in self.all()):
                raise RefusalError(
                    phrase("{} is a user already", name), "Change their role or password instead"
                )
            self._set(connection, name, role, password, "added user")

    def set_role(self, name: str, role: Role) -> None:
        with self._database.writing() as connection:
            self._set(connection, self._named(name).name, role, None, "changed role")

    def remove(self, name: str) -> None:
        """Removes a user. Their grades and audit entries stay, under their name."""
        with self._database.writing() as connection:
            self._set(connection, self._named(name).name, None, None, "removed user")

    def set_password(self, name: str, password: str) -> None:
        """Anyone may change their own; an administrator, another's.

        For a user who cannot sign in yet, none lets in the login that the server has: after a restore into
        a new database, it still has those of the old one.
        """
        if not self.have_passwords:
            raise RefusalError("A library in a folder has no passwords", "Its system account protects it")
        is_own = name == self._database.user.name
        if password or is_own or self._named(name).can_sign_in:
            _check_password(password)
        with self._database.writing() as connection:
            if is_own:
                self._backend.set_own_password(connection, password)
            else:
                account = self._named(name)
                self._set(
                    connection,
                    account.name,
                    account.role,
                    password,
                    "set password" if password else "let in user",
                )
        if is_own:
            self._backend.use_password(password)

    def _named(self, name: str) -> Account:
        for account in self.all():
            if account.name.casefold() == name.casefold():
                return account
        raise RefusalError(unknown_user(name).cause, "See the list of users")

    def _set(
        self, connection: sa.Connection, name: str, role: Role | None, password: str | None, action: str
    ) -> None:
        self._database.require(Role.ADMINISTRATOR)
        if name == self._backend.owner_name(connection):
            raise RefusalError(
                phrase("{} owns the library, and stays its administrator", name), "Choose another user"
            )
        if name == self._database.user.name:
            raise RefusalError("Nobody changes their own role", "Ask another administrator")
        if password:
            _check_password(password)
        self._backend.admit(connection, name, role, password or None)
        connection.execute(users.delete().filter_by(name=name))
        if role:
            connection.execute(users.insert(), {"name": name, "role": role.value})
        audit.record(connection, action, None, f"{name}, {role}" if role else name)


def _check_password(password: str) -> None:
    if len(password) < MIN_PASSWORD_CHARACTERS or "\0" in password:
        raise RefusalError(
            phrase("A password has at least {} characters", MIN_PASSWORD_CHARACTERS), "Choose a longer one"
        )
