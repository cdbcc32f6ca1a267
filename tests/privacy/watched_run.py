"""A day's work with vfdesk in one process, in which every use of the network is recorded and blocked.

Arguments: a folder to work in, the marker, the patient's ID, and a port that the test listens on.
"""

import atexit
import contextlib
import json
import logging
import os
import socket
import sys
import threading
import warnings
from pathlib import Path

folder, name, patient, port = Path(sys.argv[1]), *sys.argv[2:]
seen = {"network": [], "status": []}
_NETWORK = ("connect", "bind", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr")


def watch(event, arguments):
    if event == "urllib.Request" or event.removeprefix("socket.") in _NETWORK:
        seen["network"].append(event)
        raise PermissionError("blocked")
    if event == "import" and arguments[0] == "onnxruntime":
        seen["telemetry_off"] = os.environ.get("ORT_DISABLE_TELEMETRY")
        assert seen["telemetry_off"]  # its uploader is native code, which this hook could not stop


def run(*arguments):
    from vfdesk.__main__ import main

    sys.argv = ["vfdesk", *map(str, arguments)]
    try:
        main()
    except SystemExit as ended:
        seen["status"].append(ended.code)


def fail(*_):
    """In every way that has a text."""
    logging.getLogger("pydicom").warning("Invalid value %s", name)
    warnings.warn(f"About {name}", stacklevel=1)
    thread = threading.Thread(target=int, args=[name], name=name)
    thread.start()
    thread.join()
    try:
        (folder / "missing" / name).read_text()
    except OSError as error:
        raise KeyError(name) from error


def use_the_window(window):
    from PySide6.QtCore import QTimer, qWarning

    from vfdesk.ui.reports.opened_copies import copy_to_open

    def close_when_idle():
        if window.session.tasks.running:
            QTimer.singleShot(50, close_when_idle)
        else:
            window.close()

    library = window.session.library
    key = library.patients.with_id(patient).key
    window.session.open_patient(key)
    window.session.tasks.run(fail)
    seen["opened"] = str(copy_to_open(library, library.signed_reports.of(key)[0]))
    qWarning(f"Cannot open {name}")
    QTimer.singleShot(0, fail)
    QTimer.singleShot(50, close_when_idle)


sys.addaudithook(watch)
atexit.register(lambda: (folder / "seen.json").write_text(json.dumps(seen)))
run("import", folder / name / f"{name}.dcm", folder / name / "unreadable.dcm")
run("export", "--patient", patient, "--out", folder / "out" / "fields.xlsx")
run("report", "--patient", patient, "--out", folder / "out" / "r.pdf", "--section", "oct", "--sign", name)

from PySide6.QtWidgets import QApplication  # noqa: E402

from vfdesk.paper import spreadsheet  # noqa: E402
from vfdesk.ui.main_window import MainWindow  # noqa: E402

plain = spreadsheet._plain
spreadsheet._plain = lambda cell: fail() if cell == "SITA Fast" else plain(cell)  # halfway through the file
run("export", "--patient", patient, "--out", folder / "out" / "failed.xlsx")

QApplication.instance().shutdown()
show = MainWindow.show
MainWindow.show = lambda window: (show(window), use_the_window(window))
run()
seen["unasked"] = list(seen["network"])
with contextlib.suppress(PermissionError), socket.socket() as asked:
    asked.connect(("127.0.0.1", int(port)))
