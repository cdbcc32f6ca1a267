"""The watched folder and the receiver together, as the window and `vfdesk watch` run them."""

import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vfdesk.clinic.importing.scanning import Inspect
from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.pacs.clinic.inbox.placing import Placer, PlacingRound
from vfdesk.pacs.clinic.inbox.watching import Clock, Spool, Watcher
from vfdesk.pacs.clinic.places import sweep_temporary
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched

if TYPE_CHECKING:
    from vfdesk.pacs.clinic.receiving import Receiver

_PAUSE_S = 2.0


def library_name(library: Library) -> str:
    """A name for the library that is the same for every user who shares it."""
    where = library.location
    return str(where) if isinstance(where, Path) else f"{where.database} on {where.host} port {where.port}"


class Intake:
    """Imports what arrives. The port is opened by the first `look`."""

    def __init__(
        self, settings: Settings, library: Library, inspect: Inspect, clock: Clock = time.monotonic
    ) -> None:
        if settings.intake and settings.library != library_name(library):
            raise RefusalError(
                phrase(
                    "Watching and receiving are paused: they are set up for another library, {}",
                    settings.library,
                ),
                "Open that one, or set them up again with this one open",
            )
        sweep_temporary()
        self.pause_s, self.doing = _PAUSE_S, settings.intake
        self._settings, self._library, self._inspect = settings, library, inspect
        self._watchers: list[Watcher] = [Spool(clock)]
        if settings.watched_folder:
            self._watchers.append(Watcher(Path(settings.watched_folder), clock))
        self._receiver: Receiver | None = None
        self._closed, self._lock = False, threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_waiting(self) -> bool:
        """Whether a file is still being waited for."""
        return any(watcher.is_waiting for watcher in self._watchers)

    def look(self, progress: Progress = unwatched) -> PlacingRound:
        """Imports what is finished; call it again after `pause_s`. Failures are reported and retried."""
        outcome, listing_s = PlacingRound(), 0.0
        try:
            outcome.troubles.append(self._listen())
        except RefusalError as refusal:
            outcome.troubles.append(str(refusal))
        for watcher in self._watchers:
            started = time.monotonic()
            groups = watcher.finished(progress, isinstance(watcher, Spool) and self._is_receiving())
            listing_s += time.monotonic() - started
            outcome.troubles.append(watcher.trouble)
            for files in groups:
                try:
                    Placer(self._library, self._inspect, watcher, progress).place(files, outcome)
                except RefusalError as refusal:  # the library is out of reach
                    watcher.postpone(files)
                    outcome.troubles.append(str(refusal))
        self.pause_s = max(_PAUSE_S, 10 * listing_s)  # a huge folder must not keep the computer busy
        outcome.troubles = list(dict.fromkeys(filter(None, outcome.troubles)))
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._receiver:
                self._receiver.close()
                self._receiver = None

    def _is_receiving(self) -> bool:
        """Whether a sender is connected. A scan takes long to come, and its localiser must wait for it."""
        receiver = self._receiver
        return receiver is not None and receiver.is_busy

    def _listen(self) -> str:
        if not self._settings.receive:
            return ""
        from vfdesk.pacs.clinic.receiving import Receiver

        with self._lock:
            if self._closed:
                return ""
            self._receiver = self._receiver or Receiver(self._settings)
            trouble, self._receiver.trouble = self._receiver.trouble, ""
        return trouble
