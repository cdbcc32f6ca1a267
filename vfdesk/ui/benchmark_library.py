"""The window's side of `vfdesk benchmark library`: times each step from key to painted view."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QEventLoop
from PySide6.QtWidgets import QApplication, QWidget

from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library import made_up_patients
from vfdesk.library.library import Library
from vfdesk.ui.patients.patient_list import PatientList
from vfdesk.ui.patients.workspace import PatientsWorkspace
from vfdesk.widgets.session import Session

_ROUNDS, _LIST_ROUNDS, _CHART_ROUNDS = 3, 7, 15


def _settle(session: Session) -> None:
    while session.tasks.running:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def _seconds(workspace: PatientsWorkspace, step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    _settle(workspace.session)
    return time.perf_counter() - start


def _best_total_s(workspace_steps: list[tuple[PatientsWorkspace, list[Callable[[], object]]]]) -> list[float]:
    rounds = [
        [[_seconds(workspace, step) for step in steps] for workspace, steps in workspace_steps]
        for _ in range(_ROUNDS)
    ]
    return [sum(map(min, *each_round)) for each_round in zip(*rounds, strict=True)]


def _opened_list(library: Library, wanted: Filter) -> float:
    """Times a new list until it is painted by urgency, with every patient's alerts worked out."""
    start, session = time.perf_counter(), Session(library)
    listed = PatientList(session, QWidget())
    listed.resize(216, 700)
    listed.filter.buttons[wanted].click()
    listed.show()
    _settle(session)
    seconds = time.perf_counter() - start
    if not listed.rows.items or not all(map(listed.attention, listed.rows.items)):
        raise RuntimeError("the list lacks patients or their alerts")
    session.tasks.close()
    listed.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return seconds


def _list_times_s(libraries: list[Library], keys: list[int]) -> dict[str, list[float]]:
    """Before each time `after_import`, a test is filed for each of these patients, and not worked out."""
    times_s = {}
    for name, wanted, imports in (
        ("list_after_import", Filter.TODAY, True),
        ("list_today", Filter.TODAY, False),
        ("list", Filter.ALL, False),
    ):
        rounds = []
        for number in range(_LIST_ROUNDS):
            for library in libraries if imports else ():
                made_up_patients.add_test(library, keys, number)
            rounds.append([_opened_list(library, wanted) for library in libraries])
        times_s[f"window_{name}"] = [min(each) for each in zip(*rounds, strict=True)]
    return times_s


def main() -> None:
    asked, _application = json.load(sys.stdin), QApplication(["vfdesk"])
    libraries = [Library(place) for place in asked["places"]]
    workspaces = [PatientsWorkspace(Session(library)) for library in libraries]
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
    first = workspaces[0]
    for name, keys in asked["short_and_long"].items():
        steps = [partial(_seconds, first, partial(first.session.open_patient, key)) for key in keys]
        rounds = [[step() for step in steps] for _ in range(_CHART_ROUNDS)]
        times_s[name] = [min(each) for each in zip(*rounds, strict=True)]
    for workspace in workspaces:
        workspace.session.tasks.close()
        workspace.hide()
    json.dump(times_s | _list_times_s(libraries, asked["keys"]), sys.stdout)


if __name__ == "__main__":
    main()
