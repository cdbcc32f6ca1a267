"""Imports unattended the files that say whose they are. All others go to the inbox."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vfdesk.clinic.importing.candidates import Candidate, ImportAnswer, ImportVerdict, Status, Unreadable
from vfdesk.clinic.importing.column_meanings import stored_meanings
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.questions import Reply, options_for
from vfdesk.clinic.importing.remarks import Remarks
from vfdesk.clinic.importing.scanning import Findings, Inspect, scan
from vfdesk.errors import RefusalError, explained
from vfdesk.exams.identity import Eye
from vfdesk.formats.scan import scan_companions
from vfdesk.library.library import Library
from vfdesk.pacs.clinic.inbox.inbox import Inbox, Note
from vfdesk.pacs.clinic.inbox.watching import Spool, Watcher
from vfdesk.progress import Progress

_FILES_AT_ONCE = 200
_MOST_REASONS = 3


@dataclass(slots=True)
class PlacingRound:
    filed: list[ImportVerdict] = field(default_factory=list)  # added, or there already
    held: list[Note] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)


class Placer:
    def __init__(self, library: Library, inspect: Inspect, watcher: Watcher, progress: Progress) -> None:
        self._library, self._inspect, self._watcher, self._progress = library, inspect, watcher, progress
        self._inbox = Inbox()
        self._parts: dict[Path, list[Path]] = {}

    def place(self, files: Sequence[Path], outcome: PlacingRound) -> None:
        """Imports or holds the files of one folder. One that cannot be dealt with now is retried later."""
        files = [file for file in files if self._opens(file, outcome)]
        if not files:
            return
        self._inbox.drop_beginnings(files, self._watcher.origin(files[0]))
        for batch in self._batches(files):
            found = scan(batch, self._inspect, self._progress, meanings=stored_meanings(self._library))
            if not self._watcher.unchanged(batch):
                return  # what was read may be half a file
            try:
                self._file_or_hold(batch, found, outcome)
                self._watcher.done(batch)
                outcome.remarks.add(found.remarks)
            except OSError as error:
                self._watcher.postpone(batch)
                outcome.troubles.append(
                    f"A file cannot be copied into the inbox ({error.strerror}). "
                    "Check that this computer's disk has room; vfdesk keeps trying."
                )

    def _opens(self, file: Path, outcome: PlacingRound) -> bool:
        """Windows locks a file while it is written."""
        try:
            file.open("rb").close()
        except OSError as error:
            self._watcher.postpone([file])
            outcome.troubles.append(
                f"{file.name} cannot be opened ({error.strerror}). "
                "Check that you may read it and that the device has finished; vfdesk keeps trying."
            )
            return False
        return True

    def _batches(self, files: Sequence[Path]) -> Iterator[list[Path]]:
        """Batches the files, keeping a scan's parts together: alone, a localiser passes for a photograph."""
        for file in files:
            self._progress(0, 0)
            with suppress(RefusalError, OSError):  # it is reported when the file is read
                self._parts[file] = [path.resolve() for path in scan_companions(file).values()]
        left = {file.resolve(): file for file in files}
        parts = {part for each in self._parts.values() for part in each}
        mains = [file for resolved, file in left.items() if resolved not in parts]
        for start in range(0, len(mains), _FILES_AT_ONCE):
            batch = mains[start : start + _FILES_AT_ONCE]
            yield batch + [left.pop(p) for file in batch for p in self._parts.get(file, ()) if p in left]

    def _filed(self, candidates: list[Candidate]) -> list[ImportVerdict]:
        answers = [ImportAnswer(wanted=not _looks_like_other_eye(each)) for each in candidates]
        try:
            return list(file_candidates(self._library, candidates, answers, self._progress))
        except (RefusalError, OSError):
            raise
        except Exception as error:  # it would come back at every try, and hold up all that arrives later
            return [
                ImportVerdict(each, Status.REFUSED, each.reading.identity, None, None, explained(error))
                for each in candidates
            ]

    def _file_or_hold(self, batch: list[Path], found: Findings, outcome: PlacingRound) -> None:
        reasons: dict[Path, list[str]] = defaultdict(list)
        replies: dict[Path, dict[Reply, None]] = defaultdict(dict)
        for verdict in self._filed(found.candidates):
            if verdict.status in (Status.ADDED, Status.DUPLICATE):
                outcome.filed.append(verdict)
            else:
                reasons[verdict.candidate.path].append(_reason(verdict))
                replies[verdict.candidate.path] |= dict.fromkeys(verdict.replies)
        unreadable = set()
        for bad in found.unreadable:
            for file in _blamed(bad, batch, found):
                unreadable.add(file)
                reasons[file].append(bad.message if bad.label == file.name else f"{bad.label}: {bad.message}")
        for file, texts in reasons.items():
            more = f" And {len(texts) - _MOST_REASONS} more." if len(texts) > _MOST_REASONS else ""
            stated = (each.reading.identity for each in found.candidates if each.path == file)
            people = {" ".join(filter(None, (each.patient_id, each.name))) for each in stated}
            note = Note(
                file.name,
                self._watcher.origin(file),
                " ".join(texts[:_MOST_REASONS]) + more,
                people.pop() if len(people) == 1 else "several" if people else "",
                readable=file not in unreadable,
                only_copy=isinstance(self._watcher, Spool),
                options=options_for(replies[file]),
            )
            self._inbox.hold(file, self._parts.get(file, ()), note)
            outcome.held.append(note)


def _looks_like_other_eye(candidate: Candidate) -> bool:
    eye = candidate.reading.eye
    return eye is not None and candidate.likely_eye is eye.other


def _reason(verdict: ImportVerdict) -> str:
    message, place = verdict.message, verdict.candidate.reading.place
    if verdict.status is Status.SKIPPED and isinstance(verdict.eye, Eye):
        message = f"The file says {verdict.eye.label}, but it looks like {verdict.eye.other.label}."
    return f"{place}: {message}" if place else message


def _blamed(bad: Unreadable, batch: list[Path], found: Findings) -> list[Path]:
    """The file that a failure names; for a missing picture, any file that may be the table listing it."""
    named = [file for file in batch if bad.label == file.name]
    named = named or [file for file in batch if bad.label.startswith(f"{file.name}, ")]
    pictures = {each.path for each in found.candidates if each.kind == "photo"}
    return named or [file for file in batch if file not in pictures]
