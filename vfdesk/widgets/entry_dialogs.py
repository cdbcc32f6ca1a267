"""The base classes of the dialogs in which an examination is entered by hand."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.typed import typed_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import Choice, Item, column, container, label, row
from vfdesk.widgets.file_dialogs import may_discard
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session

FilingWork = Callable[[], VisitTime]  # runs in the background, and gives the visit that it filed under


class ExaminationDialog(SavingDialog):
    """Asks for the date and the eye. A subclass lays itself out round `_framed`, and says what to file."""

    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._chart = chart
        self.visit = QLineEdit(placeholderText=self.tr("A date, today, or: year 1.5"))
        self.eye = Choice(self.tr("Eye"), {eye: translated(eye.label) for eye in Eye})
        self.eye.set_value(session.eye)
        self.form = QFormLayout()
        self.form.addRow(self.tr("&Date"), self.visit)
        self.form.addRow(self.tr("Eye"), self.eye)
        self.problem.setMinimumHeight(2 * self.fontMetrics().height())

    def _framed(self, *body: Item, margin: int = 0) -> QBoxLayout:
        patient = self._chart.patient
        who = label(patient.title, "heading", wrap=True), label(patient.details, "muted", wrap=True)
        return column(*who, self.form, *body, self.problem, self._buttons(), margin=margin)

    def _filing(self, eye: Eye, when: VisitTime) -> FilingWork:
        raise NotImplementedError

    def _change(self) -> Callable[[], tuple[Eye, VisitTime]]:
        if (when := typed_visit(self.visit.text())) is None:
            raise RefusalError(self.tr("The examination needs its date"), self.tr("Type it at the top"))
        filing = self._filing(eye := self.eye.value(), when)
        return lambda: (eye, filing())

    def _saved(self, filed: tuple[Eye, VisitTime]) -> None:
        self._session.select_when_loaded(*filed)
        self.accept()


class GridDialog(ExaminationDialog):
    """Has a grid of points beside the form. Those take long to enter, so it asks before dropping them."""

    def _finish(self, title: str, grid: QWidget, keys: str, *body: Item) -> None:
        self.setWindowTitle(title)
        self.resize(900, 600)
        self.save_button.setShortcut(QKeySequence("Ctrl+S"))
        side = container(self._framed(label(keys, "muted", wrap=True), *body, None))
        side.setFixedWidth(320)
        self.setLayout(row(side, grid, spacing=14, margin=14))

    def _is_untouched(self) -> bool:
        raise NotImplementedError

    def _may_discard(self) -> bool:
        return self._is_untouched() or may_discard(self, self.tr("Discard what you entered?"))
