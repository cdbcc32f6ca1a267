"""The benchmark of the window: its start against a bare Qt window's, and its longest stall on a tour."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from vfdesk.console.timing import TimedPair
from vfdesk.declarations import declarations
from vfdesk.errors import RefusalError
from vfdesk.estimates.cli.benchmark_photograph import SIDE_PX, sample_cases
from vfdesk.processes import python_command

if TYPE_CHECKING:
    from vfdesk.library.library import Library

STALL_LIMIT_S = 0.1
_PATIENTS = 500
_BARE_WINDOW = """
import json, os, time
from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph

def painted():
    window.repaint()
    print(json.dumps({"cpu_s": time.process_time()}), flush=True)
    os._exit(0)

application, window = QApplication([]), QMainWindow()
window.setCentralWidget(pyqtgraph.PlotWidget())
window.resize(window.screen().availableSize().boundedTo(QSize(1500, 900)))
window.show()
QTimer.singleShot(0, painted)
application.exec()
"""
OUR_WINDOW = """
import functools, sys
from vfdesk.__main__ import collect_seldom
collect_seldom()
from PySide6.QtCore import QSettings
from vfdesk.ui.application import run_window
from vfdesk.ui.benchmark_window import report_start, report_tour

folder, *keys = sys.argv[1:]
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
run_window(f"{folder}/library", functools.partial(report_tour, [*map(int, keys)]) if keys else report_start)
"""


def benchmark_window(rounds: int = 5) -> TimedPair:
    python_command()  # refuses an installed program
    with tempfile.TemporaryDirectory() as folder:
        keys = fill_library(Path(folder, "library"))
        starts = [(run(folder, OUR_WINDOW), run(folder, _BARE_WINDOW)) for _ in range(rounds)]
        # The first tour compiles its modules, as installing does. The second has no stored estimate either.
        run(folder, OUR_WINDOW, *keys)
    with tempfile.TemporaryDirectory() as folder:
        tour = run(folder, OUR_WINDOW, *fill_library(Path(folder, "library")))
    if tour["problems"]:
        raise RefusalError(
            f"The tour met a problem: {tour['problems'][0].rstrip('.')}", "Put that right first"
        )
    ours_s, bare_s, ours_cpu_s, bare_cpu_s = (
        min(pair[side][key] for pair in starts) for key in ("wall_s", "cpu_s") for side in (0, 1)
    )
    stalls_s = {step: wall_s for step, (wall_s, _) in tour["stalls_s"].items()}
    worst = max(stalls_s, key=stalls_s.__getitem__)
    return TimedPair(
        f"From a new process to the painted list of {_PATIENTS} patients, beside a bare Qt and pyqtgraph "
        f"window; then a tour of {len(stalls_s)} steps, whose longest stall was at: {worst}",
        ours_s,
        bare_s,
        sum(stall_s < STALL_LIMIT_S for stall_s in stalls_s.values()) / len(stalls_s),
        "share of the tour's steps with no stall of 100 ms",
        {
            "start_ratio": ours_s / bare_s,
            "start_cpu_ratio": ours_cpu_s / bare_cpu_s,
            "longest_stall_s": stalls_s[worst],
            "longest_stall_own_cpu_s": max(cpu_s for _, cpu_s in tour["stalls_s"].values()),
        },
    )


def fill_library(place: Path) -> list[int]:
    """Fills a library, and returns the keys of the patients to tour.

    They are one with fields and a camera's photographs, and each subject's example patient.
    """
    from vfdesk.library import made_up_patients
    from vfdesk.library.library import Library

    with Library(place) as library:
        made_up_patients.fill(library.database, _PATIENTS)
        add_photographs(library, 1, 4)
        examples = [each for subject in declarations() for each in subject.example_patients]
        return [1, *(resolve_name(each.add)(library).key for each in examples)]


def add_photographs(library: "Library", patient_key: int, count: int) -> None:
    """Files a camera's photographs of both eyes, at the patient's last visits."""
    from vfdesk.formats.checksums import file_checksum
    from vfdesk.library.records import NewExamination, PhotoFacts, Source

    visits = library.chart(patient_key).visits()
    with sample_cases(count) as cases:
        for number, case in enumerate(cases):
            assert case.image is not None and case.eye is not None
            digest, facts = file_checksum(case.image), PhotoFacts(SIDE_PX, SIDE_PX)
            source = Source(case.image.name, original=library.originals.keep(case.image, digest))
            when = visits[-1 - number // 2]
            library.examinations.add([NewExamination(patient_key, case.eye, when, facts, digest, source)])


def run(folder: str, program: str, *keys: int) -> dict[str, Any]:
    """Runs the program on the screen, if there is one, with the folder in place of the user's settings."""
    environment = os.environ | {f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "STATE", "DATA")}
    # An installed program is compiled, and so is the baseline.
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):
        environment["PYTHONPYCACHEPREFIX"] = f"{folder}/compiled"
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & environment.keys():
        environment["QT_QPA_PLATFORM"] = "offscreen"
    command, start = [*python_command(), program, folder, *map(str, keys)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout is not None
        line, wall_s = process.stdout.readline(), time.perf_counter() - start
    if not line:
        raise RefusalError("A window did not open", "Check that `vfdesk` alone opens one")
    return json.loads(line) | {"wall_s": wall_s}
