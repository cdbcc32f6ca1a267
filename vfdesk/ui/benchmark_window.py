"""The window's side of `vfdesk benchmark window`. It prints one line of JSON, and ends the process."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

from vfdesk.ui.accounts.desktop import Desktop
from vfdesk.ui.application import import_when_idle
from vfdesk.ui.main_window import MainWindow
from vfdesk.widgets.session import Notice

_TICK_MS = 2
_QUIET_TICKS = 5  # between steps, so that what one step has drawn is not charged to the next


def _report(record: dict[str, object]) -> None:
    print(json.dumps(record), flush=True)
    os._exit(0)


def _main_window(desktop: Desktop) -> MainWindow:
    assert isinstance(desktop.window, MainWindow)
    return desktop.window


def report_start(desktop: Desktop) -> None:
    """Reports once the window is usable, which is when the list of patients has been painted."""
    window = _main_window(desktop)

    def painted() -> None:
        window.repaint()
        _report({"cpu_s": time.process_time(), "patients": len(window.patients.list.rows.items)})

    import_when_idle(desktop)
    window.patients.list.loaded.connect(painted, Qt.ConnectionType.QueuedConnection)


def report_tour(patient_keys: list[int], desktop: Desktop) -> None:
    """Reports each step's longest gap between two turns of the event loop, in wall and processor time."""
    window, idle_imports = _main_window(desktop), import_when_idle(desktop)
    steps, step, quiet = _steps(window, patient_keys), "", 0
    notices: list[Notice] = []
    stalls_s: dict[str, list[float]] = {}
    last = (time.perf_counter(), time.thread_time())

    def tick() -> None:
        nonlocal last, step, quiet
        now = time.perf_counter(), time.thread_time()
        if step:
            worst = stalls_s.get(step, [0.0, 0.0])
            stalls_s[step] = [
                max(most, end - start) for most, start, end in zip(worst, last, now, strict=True)
            ]
        last = now
        busy = any(task.channel != idle_imports for task in window.session.tasks.running)
        quiet = 0 if busy else quiet + 1
        if quiet >= _QUIET_TICKS:
            step, quiet = next(steps, "warming up"), 0
            if step == "warming up" and idle_imports.finished:
                _report({"stalls_s": stalls_s, "problems": [each.text for each in notices if each.problem]})

    window.session.noticed.connect(notices.append)
    window.resize(1366, 730)
    timer = QTimer(window, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()


def _steps(window: MainWindow, patient_keys: list[int]) -> Iterator[str]:
    """Takes each step of the tour, and yields its name. The first comes before any idle import."""
    session, tabs = window.session, window.patients.view.tabs
    for number, key in enumerate(patient_keys, 1):
        tabs.setCurrentIndex(0)
        session.open_patient(key)
        yield f"open patient {number}"
        for place in range(tabs.count()):
            name = f"{tabs.tabText(place)} of patient {number}"
            tabs.setCurrentIndex(place)
            yield name
            for direction in (-1, 1):
                session.step_visit(direction)
                yield f"step visits in {name}"
            for across in range(1, 8):
                _point_at(tabs, across / 8)
                yield f"hover in {name}"
    for place in reversed(range(window.switcher.count())):
        window.switcher.setCurrentIndex(place)
        yield window.switcher.tabText(place)


def _point_at(page: QWidget, share_across: float) -> None:
    at = QPointF(page.width() * share_across, page.height() * 0.35)
    if view := page.childAt(at.toPoint()):
        move = partial(QMouseEvent, QEvent.Type.MouseMove, view.mapFrom(page, at), page.mapToGlobal(at))
        none = Qt.MouseButton.NoButton
        QApplication.sendEvent(view, move(none, none, Qt.KeyboardModifier.NoModifier))
