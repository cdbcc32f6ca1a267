"""Redraws the screenshots in docs/images from the real window, with the installed models.

    .venv/bin/python packaging/screenshots.py GRAPE_FOLDER

On a machine without a screen, put `xvfb-run -a` in front.
"""

import argparse
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QWidget

from vfdesk.clinic.importing.candidates import Answer
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.clinic.policy.demonstration import add_simulated_patient
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library
from vfdesk.perimetry.grids import GRID_G
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.training.grape import write_tables
from vfdesk.ui.explain.explain_tab import ExplainTab
from vfdesk.ui.fields.fields_tab import FieldsTab
from vfdesk.ui.main_window import MainWindow
from vfdesk.ui.theme import Theme

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
PATIENT = "GRAPE-100"
INFERIOR_NASAL_POINT = 39


def main() -> None:
    parser = argparse.ArgumentParser(description="Redraw the screenshots in docs/images.")
    parser.add_argument("grape", type=Path, help="the folder with visits.csv, eyes.csv and photos/")
    parser.add_argument("--out", type=Path, default=IMAGES)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    QApplication([])
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        write_tables(arguments.grape, Path(scratch))
        tables = [Path(scratch, name) for name in ("fields.csv", "cohort.csv")]
        found = scan(tables, lambda _: None, only=[f"GRAPE-{number}" for number in range(100, 108)])
        list(file_candidates(library, found.candidates, [Answer()] * len(found.candidates)))
        window = MainWindow(library)
        _tour(window, arguments.grape, arguments.out)
        window.close()


def _tour(window: MainWindow, grape: Path, out: Path) -> None:
    session = window.session
    window.set_theme(Theme.LIGHT)
    window.resize(1366, 768)
    window.show()
    session.open_patient(session.library.patients.with_id(PATIENT).key)
    _save(window, window, out / "fields.png")

    fields = window.findChild(FieldsTab)
    assert fields is not None
    window.set_theme(Theme.DARK)
    fields.eyes.buttons[Eye.RIGHT].click()
    _settle(window)
    fields.rows[Eye.RIGHT].photo.toggle_zoom()
    session.hover(FieldPoint(Eye.RIGHT, GRID_G, INFERIOR_NASAL_POINT))
    _save(window, window, out / "one-eye.png")

    window.set_theme(Theme.LIGHT)
    session.open_patient(None)
    window.patients.import_paths([*sorted(grape.glob("photos/1_*")), grape / "photos" / "100_OD_1.jpg"])
    dialog = QApplication.activeModalWidget()
    assert dialog is not None
    dialog.resize(1240, 480)
    _save(window, dialog, out / "import.png")
    dialog.close()

    session.open_patient(add_simulated_patient(session.library).key)
    session.reload()
    _settle(window)
    explain = window.findChild(ExplainTab)
    assert explain is not None
    window.patients.view.tabs.setCurrentWidget(explain)
    session.select(Eye.LEFT)
    _save(window, window, out / "policy.png")


def _settle(window: MainWindow) -> None:
    QApplication.processEvents()
    while window.session.tasks.running:
        window.thread().msleep(10)
        QApplication.processEvents()


def _save(window: MainWindow, widget: QWidget, path: Path) -> None:
    _settle(window)
    widget.grab().save(str(path))
    print(path)


if __name__ == "__main__":
    main()
