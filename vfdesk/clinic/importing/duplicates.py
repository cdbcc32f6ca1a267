"""Compares a candidate with earlier records, to find duplicates, corrections and other patients' data."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from vfdesk.clinic.importing.candidates import Candidate, Correction, ImportVerdict, Place, Status
from vfdesk.clinic.importing.equal_tests import (
    corrected_details,
    corrected_values,
    is_rare,
    is_summary_of,
    is_unique,
)
from vfdesk.clinic.importing.questions import Reply, ask
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eyes, Side, VisitTime
from vfdesk.exams.treatment import Therapy
from vfdesk.library.corrections import filed_tests, was_removed
from vfdesk.library.kinds.table import KINDS
from vfdesk.library.library import Library
from vfdesk.library.records import NewExamination, Patient, Source

Visit = tuple[Side, VisitTime]


class DuplicateCheck:
    def __init__(
        self, library: Library, candidates: Sequence[Candidate], patients: Mapping[str, Patient]
    ) -> None:
        self._library, self._patients = library, patients
        self._tests: dict[str, dict[Visit, list[NewExamination]]] = {}  # by ID, read when first needed
        # The very same image, or row of a file; and equal values. Each has its places, by the patient's ID.
        self._items: dict[Hashable, dict[str, Place]] = defaultdict(dict)
        self._values: dict[Hashable, dict[str, Place]] = defaultdict(dict)
        exams = [each for each in candidates if each.is_examination]
        self._unique = {each.fingerprint for each in exams if is_unique(each.reading.content)}
        self._rare = {each.fingerprint for each in exams if is_rare(each.reading.content)}
        self._stated = {
            (c.digest, c.reading.identity.patient_id, c.fingerprint, c.reading.eye, c.reading.when)
            for c in exams
        }
        images = {each.fingerprint for each in exams if KINDS[each.kind].is_image}
        originals = {name for each in {c.path: c for c in exams}.values() if (name := each.source.original)}
        for filing in library.examinations.alike(images | self._unique | self._rare, originals):
            place = Place(filing.patient.identity.patient_id, filing.eye, filing.when)
            self._mark(filing.kind, filing.fingerprint, filing.source, place)

    def duplicate(self, verdict: ImportVerdict, replies: Collection[Reply]) -> ImportVerdict | None:
        """The verdict on a repeat of the very same image or table row, or None if it is no repeat.

        A repeat is recognised without its patient, eye or date.
        """
        candidate, patient_id = verdict.candidate, verdict.identity.patient_id
        marks = _item_marks(candidate.kind, candidate.fingerprint, candidate.source)
        if not (held := [self._items[mark] for mark in marks if mark in self._items]):
            return None
        place = next((each[patient_id] for each in held if patient_id in each), next(iter(held[0].values())))
        cause = f"It is the same as {place}"
        if patient_id not in ("", place.patient_id):
            ask(replies, f"{cause}. Check whose it is.", Reply.SECOND_PATIENT)
            return None
        if verdict.eye not in (None, Eyes.UNSTATED, place.eye):
            remedy = "If that is wrong, move it, in the Examinations tab"
            raise RefusalError(cause, "Check the eye" if place.coming_from else remedy)
        identity = replace(verdict.identity, patient_id=place.patient_id)
        return replace(
            verdict,
            status=Status.DUPLICATE,
            identity=identity,
            eye=place.eye,
            when=place.when,
            message=f"{cause}.",
        )

    def settle(self, verdict: ImportVerdict, replies: Collection[Reply]) -> ImportVerdict:
        """Judges an examination whose patient, eye and date are known, and remembers it if it is ready."""
        candidate, patient_id = verdict.candidate, verdict.identity.patient_id
        assert verdict.eye and verdict.when and not isinstance(candidate.reading.content, History | Therapy)
        place = Place(patient_id, verdict.eye, verdict.when, candidate.label)
        key = self._patients[patient_id].key if patient_id in self._patients else 0
        new = NewExamination(
            key, place.eye, place.when, candidate.reading.content, candidate.fingerprint, candidate.source
        )
        if not KINDS[candidate.kind].is_image:
            verdict = self._settle_test(verdict, new, place, replies)
        if verdict.status is Status.READY:
            self._mark(candidate.kind, new.fingerprint, new.source, place)
        return verdict

    def _settle_test(
        self, verdict: ImportVerdict, new: NewExamination, place: Place, replies: Collection[Reply]
    ) -> ImportVerdict:
        tests = self._tests_of(place.patient_id)
        visit = tests[new.eye, new.when]
        equal = next((old for old in visit if old.fingerprint == new.fingerprint), None)
        if full := next((old for old in visit if is_summary_of(new.content, old.content)), None):
            message = f"This visit already has this test with its points, from {full.source.name}."
            return replace(verdict, status=Status.DUPLICATE, message=message)
        if equal is None:
            self._check_whose(new, place, replies)
            if brief := next((old for old in visit if is_summary_of(old.content, new.content)), None):
                visit[visit.index(brief)] = new
                message = f"It replaces its own summary, from {brief.source.name}."
                return replace(verdict, correction=Correction(brief, "now with its points"), message=message)
            correction = next(self._possible_corrections(verdict.candidate, new, place), None)
        elif difference := corrected_details(equal.content, new.content):
            correction = Correction(equal, difference)
        else:
            message = f"This visit already has these values, from {equal.source.name}."
            return replace(verdict, status=Status.DUPLICATE, message=message)
        if correction:
            old = correction.wrong
            if was_removed(self._library, new):
                message = f"It is in Removed items, and the test from {old.source.name} stands in its place."
                return replace(verdict, status=Status.DUPLICATE, message=message)
            which = f"the {verdict.candidate.kind} of {old.eye.value}, {old.when}, from {old.source.name}"
            question = f"It may be a correction of {which} ({correction.difference})."
            offered = (Reply.CORRECTION,) if equal else (Reply.CORRECTION, Reply.RETEST)
            if ask(replies, question, *offered) is Reply.CORRECTION:
                held = tests[old.eye, old.when]
                held[:] = [each for each in held if each is not old]
                message = f"It replaces {which} ({correction.difference}), which stays in Removed items."
                verdict = replace(verdict, correction=correction, message=message)
        visit.append(new)
        return verdict

    def _check_whose(self, new: NewExamination, place: Place, replies: Collection[Reply]) -> None:
        holders = self._values.get(self._values_mark(new.fingerprint, place), {})
        if other := next((each for each in holders.values() if each.patient_id != place.patient_id), None):
            ask(replies, f"It has the same values as {other}. Check whose it is.", Reply.SECOND_PATIENT)

    def _possible_corrections(
        self, candidate: Candidate, new: NewExamination, place: Place
    ) -> Iterator[Correction]:
        """The earlier tests that this one may correct, the likeliest first."""
        tests, stated_id = self._tests_of(place.patient_id), candidate.reading.identity.patient_id

        def in_this_file(old: NewExamination) -> bool:
            return (
                candidate.digest,
                stated_id,
                old.fingerprint,
                old.eye,
                old.when,
            ) in self._stated or old.source.original == new.source.original

        def same_row(old: NewExamination) -> bool:
            return (old.source.name, old.source.place) == (new.source.name, new.source.place)

        earlier = self._values.get(new.fingerprint, {}).get(place.patient_id)
        for old in tests[earlier.eye, earlier.when] if earlier else ():
            if old.fingerprint == new.fingerprint and not in_this_file(old):
                yield Correction(old, f"the same values, now as {new.eye.value}, {new.when}")
        # A file that holds both says that there were two tests, unless they are too alike for that.
        rivals = [
            old
            for old in tests[new.eye, new.when]
            if new.fingerprint in self._unique or not in_this_file(old)
        ]
        for by_row in (False, True):
            for old in sorted(rivals, key=same_row, reverse=True):
                if difference := corrected_values(
                    old.content, new.content, by_row and same_row(old) and not in_this_file(old)
                ):
                    yield Correction(old, difference)

    def _tests_of(self, patient_id: str) -> dict[Visit, list[NewExamination]]:
        if patient_id not in self._tests:
            tests = self._tests[patient_id] = defaultdict(list)
            if patient := self._patients.get(patient_id):
                for test in filed_tests(self._library, patient.key):
                    tests[test.eye, test.when].append(test)
        return self._tests[patient_id]

    def _mark(self, kind: str, fingerprint: str, source: Source, place: Place) -> None:
        for mark in _item_marks(kind, fingerprint, source):
            self._items[mark].setdefault(place.patient_id, place)
        if mark := self._values_mark(fingerprint, place):
            self._values[mark].setdefault(place.patient_id, place)

    def _values_mark(self, fingerprint: str, place: Place) -> Hashable:
        """The key for looking up equal values; None if different tests may share them by chance."""
        if fingerprint in self._unique:
            return fingerprint
        return (fingerprint, place.eye, place.when) if fingerprint in self._rare and place.when.date else None


def _item_marks(kind: str, fingerprint: str, source: Source) -> list[Hashable]:
    if kind not in KINDS:
        return []
    if kind == "photo":
        return [fingerprint, source.original]
    return [fingerprint] if KINDS[kind].is_image else [(kind, source.original, source.place)]
