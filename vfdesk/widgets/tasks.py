"""The one route for work that is not drawing: it runs on another thread, and reports on the GUI's."""

import os
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from vfdesk.errors import explained
from vfdesk.plots.translation import translated
from vfdesk.progress import Progress

Result = TypeVar("Result")

_LONGEST_WAIT_FOR_DRAWING_S = 0.1


class _Cancelled(BaseException):
    """This is no `Exception`, so that a batch which carries on after a bad case still stops for it."""


@dataclass(eq=False)
class BackgroundTask:
    label: str  # the top bar shows a task that has one, and offers to cancel it
    channel: Hashable
    owner: QObject | None
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None
    cancelled: Callable[[], object] | None = None
    steps: tuple[int, int] = (0, 0)
    stop: threading.Event = field(default_factory=threading.Event)
    future: Future[None] | None = None

    def cancel(self) -> None:
        self.stop.set()


class Tasks(QObject):
    """Work must not touch widgets; `done` and `failed` may.

    Neither is called once the task is cancelled or its `owner` is deleted. A new task cancels an earlier one
    on its `channel`, so a slow answer for the last patient cannot appear under the next.
    """

    niceness = 0  # of the threads that work; see `favour_drawing`
    failed = Signal(str)  # for tasks that have no `failed` of their own
    changed = Signal()  # a task began, advanced or ended
    _advanced = Signal()
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[BackgroundTask] = []
        self._closed = False
        # Each busy thread makes drawing wait for the interpreter: with four, it stalled for 0.2 s.
        self._pool = ThreadPoolExecutor(2, initializer=self._stand_back)
        self._long_pool = ThreadPoolExecutor(4, initializer=self._stand_back)
        self._one_by_one = ThreadPoolExecutor(1)
        self._alone: Future[None] | None = None
        self._drawn = threading.Event()
        self._after_drawing = QTimer(self, singleShot=True)
        self._after_drawing.timeout.connect(lambda: self._drawn.set())
        self._advanced.connect(self.changed, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        owner: QObject | None = None,
        channel: Hashable = None,
        in_order: bool = False,
    ) -> BackgroundTask:
        """`in_order` is for changes: they run one after another, and finish even if the window closes."""
        task = BackgroundTask("", channel, owner, done, failed)
        return self._start(task, work, self._one_by_one if in_order else self._pool)

    def run_long(
        self,
        label: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        cancelled: Callable[[], object] | None = None,
        owner: QObject | None = None,
        channel: Hashable = None,
    ) -> BackgroundTask:
        """The work stops at its next call of `Progress` after a cancel, and then `cancelled` is called."""
        task = BackgroundTask(label, channel, owner, done, failed, cancelled)
        return self._start(task, partial(work, partial(self._advance, task)), self._long_pool)

    def run_alone(
        self, work: Callable[[], object], ended: Callable[[object], object], channel: Hashable
    ) -> None:
        """Runs work that later tasks wait for, since two threads can see each other's imports half done."""
        self._alone = self.run(work, ended, failed=ended, channel=channel).future

    def cancel(self, channel: Hashable) -> None:
        for task in self.running:
            if channel is not None and task.channel == channel:
                task.cancel()

    def close(self) -> None:
        self._closed = True
        self._one_by_one.shutdown()
        for task in self.running:
            task.cancel()
        self._pool.shutdown()
        self._long_pool.shutdown()

    @classmethod
    def favour_drawing(cls) -> None:
        """Puts drawing first, since opening a patient keeps more threads busy than a PC has cores.

        It affects the whole interpreter, so only the program's own process calls it.
        """
        # Painting calls into Python often, and each call waits on a busy worker.
        sys.setswitchinterval(0.0005)
        cls.niceness = 5
        # Pillow holds the interpreter while it clears a photograph's blocks, but one large block comes clear
        # from the system. It reads this on import.
        os.environ |= {"PILLOW_BLOCK_SIZE": "256m", "PILLOW_BLOCKS_MAX": "0"}

    @classmethod
    def _stand_back(cls) -> None:
        if sys.platform == "linux":  # elsewhere this is the whole process's priority
            os.nice(cls.niceness)

    def _start(
        self, task: BackgroundTask, work: Callable[[], object], executor: ThreadPoolExecutor
    ) -> BackgroundTask:
        if self._closed:
            return task
        self.cancel(task.channel)
        self.running.append(task)
        self._draw_first()
        task.future = executor.submit(self._work, task, work, self._alone)
        self.changed.emit()
        return task

    def _draw_first(self) -> None:
        """Holds back work that has not begun until the window is painted, as they share one interpreter."""
        self._drawn.clear()
        self._after_drawing.start()

    def _advance(self, task: BackgroundTask, done: int, total: int) -> None:
        if task.stop.is_set():
            raise _Cancelled
        before, task.steps = task.steps, (done, total)
        if before[1] != total or 100 * before[0] // max(total, 1) != 100 * done // max(total, 1):
            self._advanced.emit()

    def _work(self, task: BackgroundTask, work: Callable[[], object], earlier: Future[None] | None) -> None:
        result, message = None, None
        if earlier:
            wait([earlier])
        if not self._closed:
            self._drawn.wait(_LONGEST_WAIT_FOR_DRAWING_S)
        try:
            if not task.stop.is_set():
                result = work()
        except _Cancelled:
            pass
        except Exception as error:
            message = translated(explained(error))
        self._ended.emit(task, [result], message)  # in a list, or Qt would convert a dict or a tuple

    def _deliver(self, task: BackgroundTask, result: list[object], message: str | None) -> None:
        self.running.remove(task)
        self._draw_first()
        self.changed.emit()
        if self._closed or (task.owner is not None and not isValid(task.owner)):
            return
        if task.stop.is_set():
            if task.cancelled:
                task.cancelled()
        elif message is not None:
            (task.failed or self.failed.emit)(message)
        elif task.done:
            task.done(result[0])
