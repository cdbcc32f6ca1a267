"""Entering OCT by hand: RNFL values from a printout, and a scan as two pictures."""

from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QWidget

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import ScanPattern
from vfdesk.formats.oct.common import USUAL_DEVICES
from vfdesk.formats.oct.pictures import read_grey
from vfdesk.library.records import Chart
from vfdesk.plots.oct.marks import grey_image
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import PhotographPlot
from vfdesk.subjects.oct.clinic.entry import add_image_pair, add_typed_rnfl, typed_rnfl
from vfdesk.widgets.builders import Choice, Item, button, column, container, label, named, open_dialog, row
from vfdesk.widgets.entry_dialogs import ExaminationDialog, FilingWork
from vfdesk.widgets.file_dialogs import ask_to_open
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class OctDialog(ExaminationDialog):
    """Asks for the OCT device, as well as the date and the eye."""

    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        self.device = QComboBox(editable=True)
        self.device.addItems(["", *USUAL_DEVICES])
        self.device.setToolTip(self.tr("Devices differ by several µm. Leave it empty if it is not known."))
        self.form.addRow(self.tr("De&vice"), self.device)
        self.save_button.setDefault(True)

    def _finish(self, title: str, *body: Item) -> None:
        self.setWindowTitle(title)
        self.setLayout(self._framed(*body, margin=14))

    def _tab_through(self, *body: QWidget) -> None:
        for first, second in pairwise((self.device, *body, self.save_button)):
            self.setTabOrder(first, second)


class RnflDialog(OctDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        names = {
            "mean": self.tr("Mean"),
            "superior": self.tr("Superior"),
            "nasal": self.tr("Nasal"),
            "inferior": self.tr("Inferior"),
            "temporal": self.tr("Temporal"),
        }
        self.values = {name: named(QLineEdit(), text) for name, text in names.items()}
        self._cells, self._grid = {}, QGridLayout()
        for name, edit in self.values.items():
            caption = label(names[name], "muted")
            for part in (caption, edit):
                part.setAlignment(Qt.AlignmentFlag.AlignCenter)
            edit.textEdited.connect(self.problem.clear)
            self._cells[name] = container(column(caption, edit, spacing=2))
        hint = self.tr(
            "Thickness in µm, placed as on the printout: temporal and nasal change sides with the eye."
        )
        self._finish(self.tr("Type RNFL values"), label(hint, "muted", wrap=True), self._grid)
        self._arrange()
        self.eye.chosen.connect(self._arrange)
        self.resize(420, 0)
        self._tab_through(*self.values.values())

    def _arrange(self) -> None:
        side = self.eye.value().x_sign
        places = {"superior": (0, 1), "temporal": (1, 1 - side), "mean": (1, 1), "nasal": (1, 1 + side)}
        for name, place in (places | {"inferior": (2, 1)}).items():
            self._grid.removeWidget(self._cells[name])
            self._grid.addWidget(self._cells[name], *place)

    def _filing(self, eye: Eye, when: VisitTime) -> FilingWork:
        rnfl = typed_rnfl(
            {name: edit.text() for name, edit in self.values.items()}, self.device.currentText()
        )
        return partial(add_typed_rnfl, self._session.library, self._chart, eye, when, rnfl)


class PicturePicker(QWidget):
    def __init__(self, session: Session, title: str, prompt: str) -> None:
        super().__init__()
        self._session, self._title = session, title
        self.path: Path | None = None  # only ever the picture in view
        self.view = PlotView(session)
        self.view.set_plot(Message(Panel(title), self.tr("A JPEG, PNG, TIFF or BMP picture")))
        self.button = button(prompt, self._browse)
        self.setLayout(column(self.view, self.button))

    def choose(self, path: Path) -> None:
        self.path, panel = None, Panel(self._title, subtitle=path.name)
        self._session.tasks.run(
            lambda: PhotographPlot(panel, grey_image(read_grey(path)), None),
            partial(self._show, path),
            failed=lambda message: self.view.set_plot(Message(panel, message, warning=True)),
            owner=self,
            channel=self,
        )

    def _show(self, path: Path, plot: PhotographPlot) -> None:
        self.path = path
        self.view.set_plot(plot)

    def _browse(self) -> None:
        ask_to_open(self, self._title, self.choose)


class PairDialog(OctDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        patterns = {ScanPattern.RING: self.tr("Ring round the disc"), ScanPattern.LINE: self.tr("Line")}
        self.pattern = Choice(self.tr("Scan"), patterns)
        self.form.addRow(self.tr("Scan"), self.pattern)
        self.infrared = PicturePicker(session, self.tr("Infrared"), self.tr("Choose the &infrared image…"))
        self.bscan = PicturePicker(session, self.tr("B-scan"), self.tr("Choose the &B-scan…"))
        hint = self.tr(
            "Give each image alone, without a printout round it. A ring must run temporal, superior, nasal, "
            "inferior. Pictures carry no scale and no layers, so they give no RNFL values."
        )
        pickers = row(self.infrared, self.bscan)
        pickers.setStretch(0, 2)
        pickers.setStretch(1, 3)
        self._finish(self.tr("Pair two OCT images"), pickers, label(hint, "muted", wrap=True))
        self.resize(720, 600)
        self._tab_through(*self.pattern.buttons.values(), self.infrared.button, self.bscan.button)

    def _filing(self, eye: Eye, when: VisitTime) -> FilingWork:
        if self.infrared.path is None or self.bscan.path is None:
            raise RefusalError(self.tr("A scan needs both images"), self.tr("Choose the missing one"))
        return partial(
            add_image_pair,
            self._session.library,
            self._chart,
            eye,
            when,
            infrared=self.infrared.path,
            bscan=self.bscan.path,
            pattern=self.pattern.value(),
            device=self.device.currentText(),
        )


def open_oct_dialog(dialog: type[OctDialog], session: Session, parent: QWidget) -> None:
    if session.chart:
        open_dialog(dialog(session, session.chart, parent))
