"""Works out whose a candidate is, when IDs are spelled alike or a file names no patient."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vfdesk.clinic.importing.candidates import Candidate, ImportAnswer
from vfdesk.clinic.importing.questions import Reply, ask
from vfdesk.exams.identity import Identity
from vfdesk.exams.identity_match import differences, issuers_differ, joined_issuers, merged, plain_id
from vfdesk.library.id_spellings import confirmed_spellings, spelled_alike
from vfdesk.library.library import Library
from vfdesk.library.records import Patient


def identity_text(identity: Identity) -> str:
    born = f"born {identity.birth_date}" if identity.birth_date else ""
    sex = identity.sex.name.lower() if identity.sex else ""
    issued = f"ID issued by {identity.issued_by}" if identity.issuers else ""
    return ", ".join(filter(None, (identity.name, born, sex, issued)))


def id_apart(stated: Identity) -> str:
    """The ID for a file's patient, if another issuer's patient has the file's own."""
    return stated.patient_id + "".join(issuer.id_suffix for issuer in stated.issuers)


def with_id(identity: Identity) -> str:
    details = identity_text(identity)
    return (
        f"{identity.patient_id} ({details})"
        if identity.patient_id and details
        else identity.patient_id or details
    )


def alike_question(identity: Identity, others: Sequence[Identity]) -> str:
    return (
        f"ID {with_id(identity)} differs from {' and '.join(map(with_id, others))} "
        "only in case, spacing or leading zeros."
    )


def is_unnamed(candidate: Candidate) -> bool:
    return not (candidate.reading.identity.patient_id or candidate.reading.identity.name)


class People:
    """The library's patients that an import may concern, and those whom it will add."""

    def __init__(self, library: Library, ids: Collection[str]) -> None:
        self.patients = library.patients.with_ids(ids)
        self._merged = library.patients.merged_away([each for each in ids if each not in self.patients])
        self.patients |= {kept.identity.patient_id: kept for _, kept in self._merged.values()}
        alike = spelled_alike(library, [each for each in ids if each and each not in self.patients])
        others = [patient for group in alike.values() for patient in group]
        self._alike = {plain: [p.identity.patient_id for p in group] for plain, group in alike.items()}
        self._confirmed = confirmed_spellings(library, others)
        self.patients |= {patient.identity.patient_id: patient for patient in others}
        self.identities = {patient_id: patient.identity for patient_id, patient in self.patients.items()}
        self.new: dict[str, Patient] = {}

    def told_apart(self, stated: Identity, replies: Collection[Reply]) -> Identity:
        """The file's identity, under `id_apart` if its own ID is another person's here."""
        if not stated.issuers:
            return stated
        apart = replace(stated, patient_id=id_apart(stated))
        known = self._holder(stated.patient_id)
        is_disputed = known is not None and issuers_differ(known, stated)
        is_confirmed = known is not None and bool(known.issuers) and not is_disputed
        if not is_confirmed and self._holder(apart.patient_id):
            return apart
        if known and is_disputed:
            question = f"{_other_issuer(known, stated)} Another person would be filed as {apart.patient_id}."
            if ask(replies, question, Reply.SAME_PATIENT, Reply.OTHER_PATIENT) is Reply.OTHER_PATIENT:
                return apart
        return stated

    def with_new_issuer(
        self, stated: Identity, patient_id: str, replies: Collection[Reply]
    ) -> Identity | None:
        """The known ID that the file's is, with its issuers, if the file adds to them."""
        known = self.known_as(stated.patient_id, patient_id)
        if issuers_differ(known, stated):
            ask(replies, _other_issuer(known, stated), Reply.SAME_PATIENT)
        issuers = joined_issuers(known, stated)
        return None if issuers == known.issuers else replace(known, issuers=issuers)

    def _holder(self, patient_id: str) -> Identity | None:
        return self._merged[patient_id][0] if patient_id in self._merged else self.identities.get(patient_id)

    def id_meant(self, spelling: str, stated: Identity, replies: Collection[Reply]) -> str:
        if not spelling or spelling in self.identities:
            return spelling
        if spelling in self._merged:
            return self._merged[spelling][1].identity.patient_id
        others = [self.identities[each] for each in self._alike.get(plain_id(spelling), ())]
        if not others:
            return spelling
        if spelling in self._confirmed and Reply.OTHER_PATIENT not in replies:
            return self._confirmed[spelling]
        fitting = [each for each in others if not differences(each, stated)] or others
        question = alike_question(merged(Identity(spelling), stated), others)
        if len(fitting) > 1:
            ask(replies, f"{question} If it is one of those, give that ID.", Reply.OTHER_PATIENT)
        elif ask(replies, question, Reply.SAME_PATIENT, Reply.OTHER_PATIENT) is Reply.SAME_PATIENT:
            return fitting[0].patient_id
        return spelling

    def is_id_of(self, spelling: str, patient_id: str, replies: Collection[Reply]) -> bool:
        """Whether `spelling` is that ID, or a confirmed spelling of it that is no other patient's ID."""
        if spelling == patient_id or spelling in self.identities:
            return spelling == patient_id
        if spelling in self._merged:
            return self._merged[spelling][1].identity.patient_id == patient_id
        agreed = Reply.SAME_PATIENT in replies and plain_id(spelling) == plain_id(patient_id)
        return agreed or self._confirmed.get(spelling) == patient_id

    def was_merged(self, patient_id: str) -> bool:
        return patient_id in self._merged

    def known_as(self, spelling: str, patient_id: str) -> Identity:
        """The identity to compare a file with. A file with a merged chart's ID may have that chart's name."""
        if spelling in self._merged and self.is_id_of(spelling, patient_id, ()):
            return self._merged[spelling][0]
        return self.identities.get(patient_id, Identity(patient_id))

    def note(self, identity: Identity, spelling: str, simulated: bool) -> None:
        """Remembers that a candidate will be filed for this patient, and how it spelled the ID."""
        patient_id = identity.patient_id
        if patient_id not in self.identities:
            self.new[patient_id] = Patient(0, identity, simulated=simulated)
            self._alike.setdefault(plain_id(patient_id), []).append(patient_id)
        self.identities[patient_id] = identity
        if spelling != patient_id:
            self._confirmed[spelling] = patient_id

    def note_issuers(self, issued: Identity) -> None:
        patient_id = issued.patient_id
        if patient_id in self._merged:
            self._merged[patient_id] = (issued, self._merged[patient_id][1])
        elif patient_id in self.identities:
            self.identities[patient_id] = replace(self.identities[patient_id], issuers=issued.issuers)


def _other_issuer(known: Identity, stated: Identity) -> str:
    return (
        f"ID {known.patient_id} is {identity_text(known)}, but this file says {identity_text(stated)}: "
        "a different issuer, who may have given this ID to someone else."
    )


class Neighbours:
    """The patients named in an unnamed file's folder or, if there are none, in the whole batch."""

    def __init__(self, candidates: Sequence[Candidate], answers: Sequence[ImportAnswer] = ()) -> None:
        self._named: dict[Path | None, dict[str, Identity]] = defaultdict(dict)
        for place, candidate in enumerate(candidates if any(map(is_unnamed, candidates)) else ()):
            if not is_unnamed(candidate):
                identity = candidate.reading.identity
                if answers and answers[place].patient_id and Reply.IDENTITY in answers[place].replies:
                    identity = Identity(answers[place].patient_id)
                key = plain_id(identity.patient_id) or identity.name
                for named in (self._named[candidate.path.parent], self._named[None]):
                    named[key] = merged(named.get(key, identity), identity)

    def of(self, candidate: Candidate) -> Mapping[str, Identity]:
        return self._named.get(candidate.path.parent) or self._named[None]

    def check(self, candidate: Candidate, patient: Identity, replies: Collection[Reply]) -> None:
        if not (is_unnamed(candidate) and patient.patient_id and (named := self.of(candidate))):
            return
        namesake = named.get(plain_id(patient.patient_id))
        possible = [namesake] if namesake else [each for each in named.values() if not each.patient_id]
        if all(differences(patient, each) for each in possible):
            first = with_id(namesake or next(iter(named.values())))
            others = f"{first} and others" if len(named) > 1 else first
            question = f"It names nobody, and the files beside it are of {others}, not {with_id(patient)}."
            ask(replies, question, Reply.UNNAMED)
