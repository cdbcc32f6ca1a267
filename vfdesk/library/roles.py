"""Who may do what with each table. PostgreSQL is granted exactly this; on SQLite the program applies it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase


class Role(StrEnum):
    CLINICIAN = "clinician"
    GRADER = "grader"
    ADMINISTRATOR = "administrator"


STAFF = (Role.CLINICIAN, Role.ADMINISTRATOR)


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: Role

    def may_sit_as(self, grader_name: str) -> bool:
        """Whether this user may grade under that name. A grader may use only their own; others, any."""
        return self.role is not Role.GRADER or grader_name.lower() == self.name.lower()

    def __str__(self) -> str:
        return f"{self.name}, {self.role}"


_Rights = tuple[str, ...]
_READ: _Rights = ("SELECT",)
_ADD: _Rights = (*_READ, "INSERT")
_EDIT, _ALL = (*_ADD, "UPDATE"), (*_ADD, "UPDATE", "DELETE")
_EVERYONE = {"alembic_version": _READ, "users": _READ}
_MASKED = {f"grading_{name}": _READ for name in ("rounds", "items", "seats", "turns")}
# What a role may do with most tables, and the exceptions. A new table is thus closed to graders.
_PRIVILEGES: dict[Role, tuple[_Rights, Mapping[str, _Rights]]] = {
    Role.ADMINISTRATOR: (_ALL, {"alembic_version": _READ, "seals": _READ}),
    Role.CLINICIAN: (
        _ALL,
        _EVERYONE
        | {"seals": _READ, "patients": _EDIT, "examinations": _EDIT}
        | dict.fromkeys(("audit", "signed_reports", "grading_reports"), _ADD),
    ),
    Role.GRADER: ((), _EVERYONE | _MASKED | {"grading_answers": _ADD}),
}


def privileges(role: Role, table: str) -> _Rights:
    usual, exceptions = _PRIVILEGES[role]
    return exceptions.get(table, usual)


def not_allowed(user: User) -> RefusalError:
    if user.role is Role.GRADER:
        return RefusalError(
            phrase("{} is a grader, who grades their own items and can open nothing else", user.name),
            "Ask a clinician to do this",
        )
    if user.role is Role.CLINICIAN:
        return RefusalError(
            phrase("Only an administrator may do this, and {} is a clinician", user.name), "Ask one"
        )
    return RefusalError("The server does not allow this", "Ask the account that owns the database to do it")


def unknown_user(name: str) -> RefusalError:
    return RefusalError(phrase("{} is not a user of this library", name), "Ask an administrator to add them")
