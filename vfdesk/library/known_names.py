"""Every ID and name that a patient has had here, by which an erasure recognises them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import differences, folded, plain_id
from vfdesk.library.merged_charts import former_identities, merges
from vfdesk.library.patients import EDITED, patient_from, read_patient
from vfdesk.library.schema import audit, patients

_NO_NAME = re.compile(r"\d{4}-\d\d-\d\d|[A-Z]|issued by .*")  # the other details in an audit entry


@dataclass(frozen=True, slots=True)
class Person:
    key: int
    identities: tuple[Identity, ...]  # today's, those of merged charts, and those from before edits
    others: dict[str, Identity]  # every other patient, by each of their IDs

    def has_id(self, patient_id: str) -> bool:
        """Whether this is one of their IDs, in any spelling that is not another patient's."""
        own = {plain_id(each.patient_id) for each in self.identities if each.patient_id}
        return bool(patient_id) and patient_id not in self.others and plain_id(patient_id) in own

    def is_stated_by(self, stated: Identity) -> bool:
        """Whether a file's identity has one of their IDs, and nothing that contradicts it."""
        ids = (stated.patient_id, *(stated.patient_id + each.id_suffix for each in stated.issuers))
        return any(map(self.has_id, ids)) and not all(differences(stated, i) for i in self.identities)

    def is_named_in(self, text: str) -> bool:
        """Whether the text holds their family name and first given name, in any order."""
        return _has_all(text, (_words(each) for each in self.identities))

    def family_is_named_in(self, text: str) -> bool:
        return _has_all(text, (each.family_name.split() or _words(each) for each in self.identities))

    def has_part_in(self, text: str) -> bool:
        return _has_all(text, ([word] for each in self.identities for word in _words(each)))


def person_of(connection: sa.Connection, patient_key: int) -> Person:
    everyone = {each.key: each.identity for each in map(patient_from, connection.execute(patients.select()))}
    ids = [(identity.patient_id, key) for key, identity in everyone.items()]
    ids += [
        (row.former_id, row.patient)
        for row in connection.execute(sa.select(*merges.c["former_id", "patient"]))
    ]
    own = [read_patient(connection, patient_key).identity, *former_identities(connection, patient_key)]
    others = {patient_id: everyone[key] for patient_id, key in ids if key != patient_key}
    return Person(patient_key, tuple(dict.fromkeys([*own, *_before_edits(connection, patient_key)])), others)


def _before_edits(connection: sa.Connection, patient_key: int) -> Iterator[Identity]:
    for detail in connection.scalars(sa.select(audit.c.detail).filter_by(patient=patient_key, action=EDITED)):
        patient_id, *more = detail.partition(" → ")[0].split("; ")
        if more and not _NO_NAME.fullmatch(more[0]):
            family, _, given = more[0].partition(", ")
            yield Identity(patient_id, family, given)


def _words(identity: Identity) -> list[str]:
    return [*identity.family_name.split(), *identity.given_name.split()[:1]]


def _has_all(text: str, choices: Iterable[list[str]]) -> bool:
    """Whether the text holds all the words of one of the choices."""
    text = folded(text)
    return any(
        words and all(re.search(rf"(?<![a-z]){re.escape(folded(word))}(?![a-z])", text) for word in words)
        for words in choices
    )
