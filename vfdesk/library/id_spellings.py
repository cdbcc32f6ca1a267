"""IDs that differ only in case, spacing or leading zeros, and those confirmed to be one patient's."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import sqlalchemy as sa

from vfdesk.exams.identity_match import plain_id
from vfdesk.library import audit
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.library.schema import audit as audit_table
from vfdesk.library.schema import patients

# The audit entry is the only record of it, so it is exported, restored and erased with the patient.
_CONFIRMED = "confirmed another spelling of the ID"


def spelled_alike(library: Library, patient_ids: Collection[str]) -> dict[str, list[Patient]]:
    """Finds the patients with similar IDs, by `plain_id`. Removed ones count, since they can be restored."""
    found = defaultdict(list)
    if wanted := {plain_id(each) for each in patient_ids}:
        with library.database.reading() as connection:
            known = connection.scalars(sa.select(patients.c.patient_id).filter_by(demonstration=False)).all()
        alike = [each for each in known if plain_id(each) in wanted]
        for patient_id, patient in sorted(library.patients.with_ids(alike).items()):
            found[plain_id(patient_id)].append(patient)
    return dict(found)


def confirmed_spellings(library: Library, among: Collection[Patient]) -> dict[str, str]:
    """Maps each confirmed spelling to the ID that its patient has now."""
    query = sa.select(audit_table.c.detail).filter_by(action=_CONFIRMED, patient=sa.bindparam("key"))
    with library.database.reading() as connection:
        return {
            spelling: patient.identity.patient_id
            for patient in among
            for spelling in connection.scalars(query, {"key": patient.key})
        }


def confirm_spellings(library: Library, ids_by_spelling: Mapping[str, str]) -> None:
    with library.database.writing() as connection:
        known = library.patients.with_ids(set(ids_by_spelling.values()))
        done = confirmed_spellings(library, known.values())
        entries = [
            (known[patient_id].key, spelling)
            for spelling, patient_id in ids_by_spelling.items()
            if patient_id in known and done.get(spelling) != patient_id
        ]
        audit.record_many(connection, _CONFIRMED, entries)
