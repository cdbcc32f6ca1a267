"""The stored form of the issuers of an ID."""

from vfdesk.exams.identity import Issuer
from vfdesk.library.records import Json


def issuers_json(issuers: tuple[Issuer, ...]) -> list[Json] | None:
    return [{"name": i.name, "universal_id": i.universal_id, "type": i.id_type} for i in issuers] or None


def issuers_from(stored: list[Json] | None) -> tuple[Issuer, ...]:
    return tuple(Issuer(i["name"], i["universal_id"], i["type"]) for i in stored) if stored else ()
