"""Stores the candidates that are ready, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from vfdesk.clinic.importing.candidates import Candidate, ImportAnswer, ImportVerdict, Status
from vfdesk.clinic.importing.review import review
from vfdesk.clinic.oct.stored import keep_companions
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.identity_match import merged
from vfdesk.exams.treatment import Therapy
from vfdesk.library.backend import OutOfReachError
from vfdesk.library.corrections import correct
from vfdesk.library.id_spellings import confirm_spellings
from vfdesk.library.library import Library
from vfdesk.library.likenesses import keep_codes
from vfdesk.library.records import NewExamination, Patient, ScanFacts
from vfdesk.progress import Progress, unwatched

_BATCH = 250


def file_candidates(
    library: Library,
    candidates: Sequence[Candidate],
    answers: Sequence[ImportAnswer],
    progress: Progress = unwatched,
) -> Iterator[ImportVerdict]:
    """Every candidate's outcome, in order. One that is given as added has been committed."""
    seen: int | None = _last_change(library)
    verdicts = review(library, candidates, answers, progress)  # afresh: a preview may be out of date
    kept: set[Path] = set()
    for start in range(0, len(verdicts), _BATCH):
        batch = []
        for done, verdict in enumerate(verdicts[start : start + _BATCH], start):
            progress(done, len(verdicts))
            batch.append(_with_original_kept(library, verdict, kept))
        if any(verdict.status is Status.READY or verdict.spelling or verdict.issued for verdict in batch):
            with library.as_one_change():
                # The review holds until someone else changes the library, and never again after that.
                if seen != _last_change(library):
                    seen = None
                    given = (
                        answers[place] for place, v in enumerate(batch, start) if v.status is Status.READY
                    )
                    batch = _on_the_ready(batch, partial(_reviewed_again, library, given))
                batch = _on_the_ready(batch, partial(_store, library))
                _remember_ids(library, [v for v in batch if v.status in (Status.ADDED, Status.DUPLICATE)])
                seen = None if seen is None else _last_change(library)
        yield from batch


def _remember_ids(library: Library, filed: list[ImportVerdict]) -> None:
    confirm_spellings(library, {v.spelling: v.identity.patient_id for v in filed if v.spelling})
    for verdict in filed:
        if verdict.issued:
            library.patients.add_issuers(verdict.issued)


def _last_change(library: Library) -> int:
    return library.audit.news(None)[0]


def _on_the_ready(
    verdicts: list[ImportVerdict], step: Callable[[list[ImportVerdict]], list[ImportVerdict]]
) -> list[ImportVerdict]:
    ready = [verdict for verdict in verdicts if verdict.status is Status.READY]
    outcomes = iter(step(ready) if ready else ())
    return [next(outcomes) if verdict.status is Status.READY else verdict for verdict in verdicts]


def _reviewed_again(
    library: Library, answers: Iterator[ImportAnswer], ready: list[ImportVerdict]
) -> list[ImportVerdict]:
    """Another workstation may have filed the same patient or examination since the first review."""
    settled = [replace(next(answers), when=verdict.when) for verdict in ready]
    return review(library, [verdict.candidate for verdict in ready], settled)


def _with_original_kept(library: Library, verdict: ImportVerdict, kept: set[Path]) -> ImportVerdict:
    candidate = verdict.candidate
    if verdict.status is Status.READY and candidate.is_examination:
        try:
            if candidate.path not in kept:
                library.originals.keep(candidate.path, candidate.digest)
            if isinstance(candidate.reading.content, ScanFacts):
                keep_companions(library, candidate.reading.content, candidate.companions)
        except OutOfReachError:
            raise
        except RefusalError as refusal:
            return replace(verdict, status=Status.REFUSED, message=str(refusal))
        kept.add(candidate.path)
    return verdict


def _store(library: Library, ready: list[ImportVerdict]) -> list[ImportVerdict]:
    patients = _patients(library, ready)
    examinations, histories = {}, []
    for place, verdict in enumerate(ready):
        assert verdict.eye and verdict.when
        candidate, content = verdict.candidate, verdict.candidate.reading.content
        key, eye, when = patients[verdict.identity.patient_id].key, verdict.eye, verdict.when
        if not isinstance(content, History | Therapy):
            examinations[place] = NewExamination(
                key, eye, when, content, candidate.fingerprint, candidate.source
            )
            continue
        assert isinstance(eye, Eye)
        if isinstance(content, History):
            histories.append((key, eye, when, content))
        else:
            library.follow_up.add_treatment(key, eye, when, content)
    plain = {place: new for place, new in examinations.items() if not ready[place].correction}
    added = dict(zip(plain, library.examinations.add(list(plain.values())), strict=True))
    for place, new in examinations.items():
        if correction := ready[place].correction:
            wrong = replace(correction.wrong, patient_key=new.patient_key)
            added[place] = correct(library, wrong, new, correction.difference)
    keep_codes(
        library.database,
        {v.candidate.fingerprint: v.candidate.likeness for v in ready if v.candidate.likeness},
    )
    library.follow_up.set_histories(histories)
    return [
        replace(verdict, status=Status.ADDED if added.get(place, True) else Status.DUPLICATE)
        for place, verdict in enumerate(ready)
    ]


def _patients(library: Library, ready: list[ImportVerdict]) -> dict[str, Patient]:
    """Adds new patients, and completes the known ones so that a later stranger with their ID is noticed."""
    identities = {v.identity.patient_id: v.identity for v in ready}  # the last is the fullest
    patients = library.patients.with_ids(identities)
    for patient_id, patient in patients.items():
        if (fuller := merged(patient.identity, identities[patient_id])) != patient.identity:
            library.patients.edit(patient.key, fuller)
    simulated = {verdict.identity.patient_id: verdict.candidate.simulated for verdict in ready}
    for mark in set(simulated.values()):
        new = [each for key, each in identities.items() if key not in patients and simulated[key] == mark]
        patients |= {
            each.identity.patient_id: each for each in library.patients.add_many(new, simulated=mark)
        }
    return patients
