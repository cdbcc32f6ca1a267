"""Adding, finding, editing and removing patients."""

import datetime as dt
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, Sex
from vfdesk.exams.identity_match import joined_issuers
from vfdesk.library import audit, search
from vfdesk.library.conflicts import ANY, ConflictError, Unchecked, conflict
from vfdesk.library.database import Database
from vfdesk.library.issuers import issuers_from, issuers_json
from vfdesk.library.merged_charts import former_identities, former_identity, merges
from vfdesk.library.records import Json, Patient
from vfdesk.library.schema import patients
from vfdesk.library.times import utc_now
from vfdesk.phrases import phrase

EDITED = "edited patient"

_PARAMETERS_PER_QUERY = 900
_MAX_CHARACTERS = 200

Parameter = TypeVar("Parameter")


def in_batches(values: Collection[Parameter]) -> Iterator[list[Parameter]]:
    listed = list(values)
    return (listed[i : i + _PARAMETERS_PER_QUERY] for i in range(0, len(listed), _PARAMETERS_PER_QUERY))


def patient_from(row: sa.Row[Any]) -> Patient:
    """The row starts with the columns of `patients`. Unpacking them is several times quicker than naming."""
    key, patient_id, family, given, born, sex, _, demonstration, simulated, removed_at, issuers, *_ = list(
        row
    )
    identity = Identity(patient_id, family, given, born, Sex(sex) if sex else None, issuers_from(issuers))
    return Patient(key, identity, demonstration, removed_at is not None, simulated)


class Patients:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, identity: Identity, demonstration: bool = False, simulated: bool = False) -> Patient:
        return self.add_many([identity], demonstration, simulated)[0]

    def add_many(
        self, identities: Iterable[Identity], demonstration: bool = False, simulated: bool = False
    ) -> list[Patient]:
        added = []
        with self._database.writing() as connection:
            for identity in identities:
                _check(connection, identity, own_key=None)
                values = patient_columns(identity) | {"demonstration": demonstration, "simulated": simulated}
                key = connection.execute(patients.insert().returning(patients.c.id), values).scalar_one()
                added.append(Patient(key, identity, demonstration, simulated=simulated))
            search.index(connection, {patient.key: patient.identity for patient in added})
            audit.record_many(connection, "added patient", [(p.key, _described(p.identity)) for p in added])
        return added

    def edit(self, key: int, identity: Identity, was: Identity | Unchecked = ANY) -> None:
        with self._database.writing() as connection:
            before = read_patient(connection, key).identity
            if was is not ANY and before not in (was, identity):
                both = f"theirs: {_described(before)}; yours: {_described(identity)}"
                raise conflict(connection, "this patient", [EDITED], key, difference=both)
            _check(connection, identity, own_key=key)
            connection.execute(patients.update().where(patients.c.id == key), patient_columns(identity))
            search.index(connection, {key: identity})
            audit.record(connection, EDITED, key, f"{_described(before)} → {_described(identity)}")

    def add_issuers(self, stated: Identity) -> None:
        """Remembers who else issues this ID, which is a chart's or a merged chart's."""
        patient_id = stated.patient_id
        with self._database.writing() as connection:
            for patient in self.with_ids([patient_id]).values():
                if (issuers := joined_issuers(patient.identity, stated)) != patient.identity.issuers:
                    self.edit(patient.key, replace(patient.identity, issuers=issuers))
            for former, kept in self.merged_away([patient_id]).values():
                if (issuers := joined_issuers(former, stated)) != former.issuers:
                    change = merges.update().filter_by(former_id=patient_id)
                    connection.execute(change, {"issuers": issuers_json(issuers)})
                    detail = _described(Identity(patient_id, issuers=issuers))
                    audit.record(connection, "noted the issuer of a merged ID", kept.key, detail)

    def remove(self, key: int) -> None:
        """Hides the patient and keeps everything, so that `restore` can undo it at any time."""
        self._set_removed(key, utc_now(), "removed patient")

    def restore(self, key: int) -> None:
        self._set_removed(key, None, "restored patient")

    def _set_removed(self, key: int, at: dt.datetime | None, action: str) -> None:
        with self._database.writing() as connection:
            audit.check_not_erased(connection, key)
            connection.execute(patients.update().where(patients.c.id == key), {"removed_at": at})
            audit.record(connection, action, key)

    def search(self, text: str = "", limit: int | None = None) -> list[Patient]:
        """Finds the patients who have, for each word of the text, a word that starts with it."""
        with self._database.reading() as connection:
            return [patient_from(row) for row in search.matches(connection, text, limit)]

    def removed(self) -> list[Patient]:
        query = patients.select().where(patients.c.removed_at.is_not(None))
        return self._fetch(query.order_by(patients.c.removed_at.desc()))

    def with_ids(self, patient_ids: Collection[str]) -> dict[str, Patient]:
        """Finds patients by ID. Removed patients are included, since their IDs stay taken."""
        queries = (patients.select().where(patients.c.patient_id.in_(ids)) for ids in in_batches(patient_ids))
        return {patient.identity.patient_id: patient for query in queries for patient in self._fetch(query)}

    def with_id(self, patient_id: str) -> Patient:
        patient = self.with_ids([patient_id]).get(patient_id)
        if patient is None:
            for _, kept in self.merged_away([patient_id]).values():
                raise _merged_refusal(patient_id, kept.identity.patient_id)
            raise RefusalError(
                phrase("The library has no patient {}", patient_id), "See `vfdesk list` for its patients"
            )
        if patient.removed:
            raise removed_patient_refusal(patient_id)
        return patient

    def merged_away(self, patient_ids: Collection[str]) -> dict[str, tuple[Identity, Patient]]:
        """Maps each ID of a merged chart to its former identity and the patient who was kept."""
        with self._database.reading() as connection:
            return {
                row["former_id"]: (former_identity(row), read_patient(connection, row["patient"]))
                for ids in in_batches(patient_ids)
                for row in connection.execute(merges.select().where(merges.c.former_id.in_(ids)))
                .mappings()
                .all()
            }

    def merged_into(self, key: int) -> list[Identity]:
        """Lists who the charts merged into this one were, the latest merge first."""
        with self._database.reading() as connection:
            return former_identities(connection, key)

    def _fetch(self, query: sa.Select[Any]) -> list[Patient]:
        with self._database.reading() as connection:
            return [patient_from(row) for row in connection.execute(query)]


def read_patient(connection: sa.Connection, key: int) -> Patient:
    row = connection.execute(patients.select().where(patients.c.id == key)).first()
    if row is None:
        raise audit.erased_refusal()
    return patient_from(row)


def check_present(connection: sa.Connection, keys: Iterable[int]) -> None:
    """Refuses a patient who has just been removed, since what is filed for them would be out of sight."""
    for key in set(keys):
        patient = read_patient(connection, key)
        if patient.removed:
            raise ConflictError(*removed_patient_refusal(patient.identity.patient_id).args)


def removed_patient_refusal(patient_id: str) -> RefusalError:
    return RefusalError(
        phrase("ID {} belongs to a patient who was removed", patient_id),
        "Restore them first, in the window under Library, Removed items",
    )


def _merged_refusal(former_id: str, kept_id: str) -> RefusalError:
    return RefusalError(
        phrase("Chart {} was merged into {}", former_id, kept_id),
        phrase("Use the ID {}, or undo the merge", kept_id),
    )


def check_simulation(patient: Patient, is_simulated: bool) -> None:
    """Refuses to mix simulated data with a real patient's, either way round."""
    patient_id = patient.identity.patient_id
    if is_simulated and not patient.simulated:
        raise RefusalError(
            phrase("This is simulated, and {} is a real patient", patient_id), "Give it an unused ID"
        )
    if patient.simulated and not is_simulated:
        raise RefusalError(
            phrase("Patient {} is simulated, and takes no real examinations", patient_id),
            "Use a real patient's ID",
        )


def _check(connection: sa.Connection, identity: Identity, own_key: int | None) -> None:
    if not identity.patient_id.strip():
        raise RefusalError("A patient needs an ID", "Enter the clinic's ID for them")
    if max(len(identity.patient_id), len(identity.name)) > _MAX_CHARACTERS:
        raise RefusalError(phrase("An ID or a name has at most {} characters", _MAX_CHARACTERS), "Shorten it")
    if "\0" in identity.patient_id + identity.name:
        raise RefusalError("The ID or the name holds a null character", "Type it again")
    if identity.birth_date and identity.birth_date > dt.date.today():
        raise RefusalError(phrase("The birth date {} is in the future", identity.birth_date), "Correct it")
    kept = sa.select(patients.c.patient_id).join(merges).where(merges.c.former_id == identity.patient_id)
    if kept_id := connection.scalar(kept):
        raise _merged_refusal(identity.patient_id, kept_id)
    holder = connection.execute(patients.select().where(patients.c.patient_id == identity.patient_id)).first()
    if holder is None or holder.id == own_key:
        return
    if holder.removed_at:
        raise removed_patient_refusal(identity.patient_id)
    raise RefusalError(
        phrase("Another patient has the ID {}", identity.patient_id), "Check the ID, or open that patient"
    )


def patient_columns(identity: Identity) -> Json:
    return {
        "patient_id": identity.patient_id,
        "family_name": identity.family_name,
        "given_name": identity.given_name,
        "birth_date": identity.birth_date,
        "sex": identity.sex.value if identity.sex else None,
        "sort_text": search.sort_text(identity),
        "issuers": issuers_json(identity.issuers),
    }


def _described(identity: Identity) -> str:
    parts: Sequence[object] = (
        identity.patient_id,
        identity.name,
        identity.birth_date,
        identity.sex and identity.sex.value,
        identity.issuers and f"issued by {identity.issued_by}",
    )
    return "; ".join(str(part) for part in parts if part)
