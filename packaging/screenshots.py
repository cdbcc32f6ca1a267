"""Redraws the screenshots in docs/images from the real window, with the installed models.

The released model learned from all of GRAPE, so the Overview shows what its folds answered for unseen eyes.

    .venv/bin/python packaging/screenshots.py GRAPE_FOLDER [NAME...]

On a machine without a screen, put `xvfb-run -a -s "-screen 0 1366x768x24"` in front.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from PIL import ImageQt
from PIL.Image import Dither, Quantize
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from vfdesk.clinic.cohorts import table_cohort
from vfdesk.clinic.importing.candidates import ImportAnswer
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.clinic.pairing import Pairing
from vfdesk.exams.estimate import FieldEstimate
from vfdesk.exams.identity import Eye
from vfdesk.library.library import Library
from vfdesk.modelling.serving import RELEASED
from vfdesk.modelling.training.field_pairs import answered_estimate
from vfdesk.modelling.training.held_out import HeldOut
from vfdesk.perimetry.grids import GRID_G
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.subjects.macula.clinic.demonstration import add_simulated_macula
from vfdesk.subjects.photo.inference.estimator import EncodedPhoto
from vfdesk.subjects.photo.training.grape import write_tables
from vfdesk.ui.main_window import MainWindow
from vfdesk.widgets.theme import Theme

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
PATIENTS = [f"GRAPE-{number}" for number in range(100, 108)]
INFERIOR_NASAL_POINT = FieldPoint(Eye.RIGHT, GRID_G, 39)


class Stage:
    """The window, driven as a user would."""

    def __init__(self, window: MainWindow, grape: Path, tables: Path) -> None:
        self.window, self.session, self.grape, self.tables = window, window.session, grape, tables

    def settle(self) -> None:
        QApplication.processEvents()
        while self.session.tasks.running:
            self.window.thread().msleep(10)
            QApplication.processEvents()

    def page(self, tabs: QTabWidget, title: str) -> Any:
        tabs.setCurrentIndex([tabs.tabText(place) for place in range(tabs.count())].index(title))
        self.settle()
        return tabs.currentWidget()

    def tab(self, title: str, patient: str | int = PATIENTS[0], eye: Eye = Eye.RIGHT) -> Any:
        """`patient` is an ID or a key."""
        self.page(self.window.workspaces, "Patients")
        patients = self.session.library.patients
        self.session.open_patient(patients.with_id(patient).key if isinstance(patient, str) else patient)
        self.session.reload()
        self.settle()
        self.session.select(eye)
        return self.page(self.window.patients.view.tabs, title)

    def dialog(self) -> Any:
        self.settle()
        return QApplication.activeModalWidget()


def overview(stage: Stage) -> None:
    stage.tab("Overview")


def fields(stage: Stage) -> None:
    stage.tab("Fields")


def explain(stage: Stage) -> None:
    stage.tab("Explain")
    stage.session.hover(INFERIOR_NASAL_POINT)


def progression(stage: Stage) -> None:
    stage.tab("Progression", "GRAPE-105")


def importing(stage: Stage) -> QWidget:
    stage.session.open_patient(None)
    photographs = [*sorted(stage.grape.glob("photos/1_*")), stage.grape / "photos" / "100_OD_1.jpg"]
    stage.window.patients.commands.import_paths(photographs)
    dialog = stage.dialog()
    dialog.resize(1240, 480)
    return dialog


def macula(stage: Stage) -> None:
    stage.tab("Macula", add_simulated_macula(stage.session.library).key)


def models(stage: Stage) -> None:
    workspace = stage.page(stage.window.workspaces, "Models")
    workspace.list.setCurrentRow([bundle.card.name for bundle in workspace.bundles].index("ensemble"))
    view = stage.page(workspace.tabs, "Evaluate")
    view.cohort.use_table(stage.tables / "cohort.csv")
    view.compare.setChecked(False)
    view.start.click()


def grading(stage: Stage) -> None:
    workspace = stage.page(stage.window.workspaces, "Grading")
    workspace.new_round.trigger()
    dialog = stage.dialog()
    place = [bundle.card.name for bundle in dialog.eyes.bundles].index("ensemble")
    dialog.eyes.models.item(place).setCheckState(Qt.CheckState.Checked)
    dialog.name.setText("Example round")
    dialog.graders.setPlainText("Grader 1\nGrader 2")
    for press in (dialog.check, dialog.start):
        stage.settle()
        press.click()
    stage.settle()
    workspace.masked.seats.selectRow(0)
    workspace.masked.grade.click()


# Each gives the dialog to show, if it is not the window.
SCENES: dict[str, Callable[[Stage], QWidget | None]] = {
    "overview": overview,
    "fields": fields,
    "explain": explain,
    "progression": progression,
    "import": importing,
    "macula": macula,
    "models": models,
    "grading": grading,
}


@contextmanager
def held_out_estimates(tables: Path) -> Iterator[None]:
    """Gives each photograph the estimate of the fold that never saw its patient, as the bundle keeps it."""
    bundle = RELEASED.find("ensemble")
    cohort = table_cohort(tables / "cohort.csv", Pairing(bundle.card.architecture.kind))
    examples, held_out = {each.file_checksums[0]: each for each in cohort.examples}, HeldOut(bundle)

    def estimate(photo: EncodedPhoto, *_: object) -> FieldEstimate:
        answer = held_out.answer(examples[photo.file_checksum])
        assert answer is not None
        return answered_estimate(answer, bundle)

    with patch.object(EncodedPhoto, "estimate", estimate):
        yield


def fill(library: Library, tables: Path) -> None:
    found = scan([tables / "fields.csv", tables / "cohort.csv"], lambda _: None, only=PATIENTS)
    list(file_candidates(library, found.candidates, [ImportAnswer()] * len(found.candidates)))


def save(widget: QWidget, path: Path) -> None:
    """With 256 colours, at a fifth of the size: git keeps every version."""
    picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    picture.quantize(256, Quantize.MEDIANCUT, kmeans=2, dither=Dither.NONE).save(path, optimize=True)
    print(path)


def draw(names: list[str], place: Path, grape: Path, tables: Path, out: Path) -> None:
    with Library(place) as library:
        fill(library, tables)
        window = MainWindow(library)
        window.set_preferences(replace(window.preferences, theme=Theme.LIGHT))
        window.resize(1366, 740)
        window.show()
        stage = Stage(window, grape, tables)
        for name in names:
            dialog = SCENES[name](stage)
            stage.settle()
            stage.settle()  # a scroll bar that has just appeared takes a turn to be given room
            save(dialog or window, out / f"{name}.png")
            stage.session.hover(None)
            if dialog:
                dialog.close()
        window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description="Redraw the screenshots in docs/images.")
    parser.add_argument("grape", type=Path, help="the folder with visits.csv, eyes.csv and photos/")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SCENES)}; all if none")
    parser.add_argument("--out", type=Path, default=IMAGES)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(SCENES):
        parser.error(f"there is no screenshot {unknown.pop()}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        os.environ |= {f"XDG_{kind}_HOME": scratch for kind in ("CONFIG", "DATA", "STATE")}
        write_tables(arguments.grape, tables := Path(scratch))
        names = arguments.names or list(SCENES)
        if "overview" in names:  # in a library of its own, since a library keeps its estimates
            with held_out_estimates(tables):
                draw(["overview"], tables / "held-out", arguments.grape, tables, arguments.out)
        if others := [name for name in names if name != "overview"]:
            draw(others, tables / "library", arguments.grape, tables, arguments.out)


if __name__ == "__main__":
    main()
