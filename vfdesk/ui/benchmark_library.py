"""The window's side of `vfdesk benchmark library`: times searching and opening, from key to painted view."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from vfdesk.library.library import Library
from vfdesk.ui.patients.workspace import PatientsWorkspace
from vfdesk.widgets.session import Session

_ROUNDS = 3


def _seconds(workspace: PatientsWorkspace, step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    while workspace.session.tasks.running:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    return time.perf_counter() - start


def _best_total_s(workspace_steps: list[tuple[PatientsWorkspace, list[Callable[[], object]]]]) -> list[float]:
    rounds = [
        [[_seconds(workspace, step) for step in steps] for workspace, steps in workspace_steps]
        for _ in range(_ROUNDS)
    ]
    return [sum(map(min, *each_round)) for each_round in zip(*rounds, strict=True)]


def main() -> None:
    asked, _application = json.load(sys.stdin), QApplication(["vfdesk"])
    workspaces = [PatientsWorkspace(Session(Library(place))) for place in asked["places"]]
    for workspace in workspaces:
        workspace.resize(1366, 700)
        _seconds(workspace, workspace.show)
    times_s = {
        "window_search": _best_total_s(
            [(w, [partial(w.list.search.setText, text) for text in asked["texts"]]) for w in workspaces]
        ),
        "window_open": _best_total_s(
            [(w, [partial(w.session.open_patient, key) for key in asked["keys"]]) for w in workspaces]
        ),
    }
    json.dump(times_s, sys.stdout)


if __name__ == "__main__":
    main()
