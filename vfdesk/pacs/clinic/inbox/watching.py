"""Which files of a folder are new and finished. It is polled, since network shares announce nothing."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vfdesk.clinic.importing.folders import without_clutter
from vfdesk.errors import RefusalError
from vfdesk.pacs.clinic.places import own_folder
from vfdesk.phrases import phrase
from vfdesk.progress import Progress

QUIET_S = 5.0  # a file that has not changed for so long is finished
_PATIENCE = 12  # a finished file waits so many quiet times for its neighbours, which may be its other parts
_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload")

Clock = Callable[[], float]


class Watcher:
    """Watches a folder without changing it. Files already taken are remembered by hash, not by name."""

    def __init__(self, folder: Path, clock: Clock = time.monotonic) -> None:
        self.folder, self._clock = folder, clock
        self.trouble = ""
        self._waiting: dict[Path, tuple[str, float]] = {}  # a file's state, and since when
        self._taken = self._recall()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def finished(self, progress: Progress, more_coming: bool = False) -> list[list[Path]]:
        """The finished files, by folder. They are timed on this computer: a device's clock may be wrong."""
        now, before, groups = self._clock(), self._waiting, []
        self._waiting, self.trouble = {}, ""
        for files in self._walk(progress):
            quiet_s = {}
            for file in files:
                if (state := _state(file)) and state not in self._taken:
                    earlier, since = before.get(file, ("", now))
                    self._waiting[file] = (state, since if earlier == state else now)
                    quiet_s[file] = now - self._waiting[file][1]
            all_quiet = not more_coming and min(quiet_s.values(), default=0) >= QUIET_S
            if quiet_s and (all_quiet or max(quiet_s.values()) >= _PATIENCE * QUIET_S):
                groups.append([file for file, seconds in quiet_s.items() if seconds >= QUIET_S])
        return groups

    def unchanged(self, files: Iterable[Path]) -> bool:
        return all(_state(file) == self._waiting[file][0] for file in files)

    def postpone(self, files: Iterable[Path]) -> None:
        for file in files:
            self._waiting.pop(file, None)

    def done(self, files: Iterable[Path]) -> None:
        """Marks files as taken. Call it only once each is in the library or the inbox."""
        states = [self._waiting.pop(file)[0] for file in files]
        with open(self._ledger(), "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as ledger:
            ledger.write("".join(f"\n{state}" for state in states))  # a torn line spoils no other
        self._taken.update(states)

    def origin(self, file: Path) -> str:
        return str(file.parent)

    def _recall(self) -> set[str]:
        try:
            return set(self._ledger().read_text(errors="replace").split())
        except FileNotFoundError:
            return set()

    def _ledger(self) -> Path:
        return own_folder("watched") / "taken"

    def _walk(self, progress: Progress) -> Iterator[list[Path]]:
        def closed(error: OSError) -> None:
            which = "The watched folder" if Path(error.filename) == self.folder else "A folder within"
            self.trouble = str(
                RefusalError(
                    phrase("{} {} cannot be opened ({})", which, self.folder, error.strerror),
                    "Check that it is connected and that you may read it; vfdesk keeps trying",
                )
            )

        for folder, subfolders, names in os.walk(self.folder, onerror=closed):
            progress(0, 0)
            subfolders[:] = without_clutter(subfolders)
            yield [Path(folder, n) for n in without_clutter(names) if not n.lower().endswith(_UNFINISHED)]


class Spool(Watcher):
    """Watches the receiver's own folder, whose files are deleted once they are safe elsewhere."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        super().__init__(own_folder("received"), clock)

    def done(self, files: Iterable[Path]) -> None:
        for file in files:
            del self._waiting[file]
            file.unlink(missing_ok=True)

    def origin(self, file: Path) -> str:
        return f"sent by {bytes.fromhex(file.parent.name).decode()}"

    def _recall(self) -> set[str]:
        return set()


def _state(file: Path) -> str:
    """A hash of a file's path, size and time; empty if it is gone, no ordinary file, or still empty."""
    with suppress(OSError):
        facts = file.stat()
        if stat.S_ISREG(facts.st_mode) and facts.st_size:
            return hashlib.sha256(os.fsencode(f"{file} {facts.st_size} {facts.st_mtime_ns}")).hexdigest()[:32]
    return ""
