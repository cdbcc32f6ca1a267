"""Entering OCT by hand: RNFL values from a printout, and a scan as two pictures."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QFormLayout, QGridLayout, QLineEdit, QWidget

from vfdesk.clinic.oct.entering import USUAL_DEVICES, add_image_pair, add_typed_rnfl, typed_rnfl
from vfdesk.clinic.typed import typed_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.exams.scan import ScanPattern
from vfdesk.formats.oct.pictures import read_grey
from vfdesk.library.records import Chart
from vfdesk.plots.oct.marks import grey_image
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import PhotographPlot
from vfdesk.ui.plot_view import PlotView
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, Item, button, column, holding, label, named, open_dialog, row


class OctDialog(QDialog):
    """Asks for the date, the eye and the device. A subclass calls `_finish`, and says what to file."""

    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart = session, chart
        self.visit = QLineEdit(placeholderText=self.tr("YYYY-MM-DD, or: year 1.5"))
        self.eye = Choice(self.tr("Eye"), {eye: eye.label for eye in Eye})
        self.eye.set_value(session.eye)
        self.device = QComboBox(editable=True)
        self.device.addItems(["", *USUAL_DEVICES])
        self.device.setToolTip(self.tr("Devices differ by several µm. Leave it empty if it is not known."))
        self.form = QFormLayout()
        self.form.addRow(self.tr("&Date"), self.visit)
        self.form.addRow(self.tr("Eye"), self.eye)
        self.form.addRow(self.tr("De&vice"), self.device)
        self.problem = label(role="warning", wrap=True)
        self.problem.setMinimumHeight(2 * self.fontMetrics().height())
        self.save_button = button(self.tr("Save"), self._save, primary=True)
        self.save_button.setDefault(True)

    def _finish(self, title: str, *body: Item) -> None:
        self.setWindowTitle(title)
        patient = self._chart.patient
        who = label(patient.title, "heading", wrap=True), label(patient.details, "muted", wrap=True)
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        self.setLayout(column(*who, self.form, *body, self.problem, buttons, margin=14))

    def _tab_through(self, *body: QWidget) -> None:
        for first, second in pairwise((self.device, *body, self.save_button)):
            self.setTabOrder(first, second)

    def reject(self) -> None:
        if self.save_button.isEnabled():  # else a save is under way, and will answer here
            super().reject()

    def _work(self, eye: Eye, when: VisitTime) -> Callable[[], VisitTime]:
        raise NotImplementedError

    def _save(self) -> None:
        eye = self.eye.value()
        try:
            if (when := typed_visit(self.visit.text())) is None:
                raise RefusalError(self.tr("The examination needs its date"), self.tr("Type it at the top"))
            work = self._work(eye, when)
        except RefusalError as refusal:
            self._refused(str(refusal))
            return
        self.save_button.setEnabled(False)
        self._session.change(work, partial(self._saved, eye), failed=self._refused)

    def _saved(self, eye: Eye, when: VisitTime) -> None:
        self._session.select_when_loaded(eye, when)
        self.accept()

    def _refused(self, message: str) -> None:
        self.problem.setText(message)
        self.save_button.setEnabled(True)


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
            self._cells[name] = holding(column(caption, edit, spacing=2))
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

    def _work(self, eye: Eye, when: VisitTime) -> Callable[[], VisitTime]:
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
        if name := QFileDialog.getOpenFileName(self, self._title)[0]:
            self.choose(Path(name))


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

    def _work(self, eye: Eye, when: VisitTime) -> Callable[[], VisitTime]:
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
