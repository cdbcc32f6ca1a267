"""Typing a measured acuity, in any notation."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity, Notation
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.formats.acuity_notations import parse_acuity
from vfdesk.library.records import Chart
from vfdesk.subjects.acuity.clinic.entry import add_typed_acuity
from vfdesk.widgets.builders import label, open_dialog
from vfdesk.widgets.entry_dialogs import ExaminationDialog, FilingWork
from vfdesk.widgets.session import Session


class AcuityDialog(ExaminationDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, chart, parent)
        self.setWindowTitle(self.tr("Type a measured acuity"))
        self.acuity = QLineEdit(placeholderText=self.tr("6/12, 20/40-1, 70 letters, CF, HM, LP or NLP"))
        self.notation = QComboBox()
        for text, notation in (
            (self.tr("Choose…"), None),
            (self.tr("ETDRS letters"), Notation.LETTERS),
            (self.tr("logMAR"), Notation.LOGMAR),
            (self.tr("Decimal"), Notation.DECIMAL),
        ):
            self.notation.addItem(text, notation)
        self.equivalents = label(role="muted", wrap=True)
        self.form.addRow(self.tr("Best-corrected &acuity"), self.acuity)
        self.form.addRow(self.tr("A bare &number is"), self.notation)
        self.setLayout(self._framed(self.equivalents, margin=14))
        self.setMinimumWidth(500)
        self.save_button.setDefault(True)
        self.acuity.textChanged.connect(self._convert)
        self.notation.currentIndexChanged.connect(self._convert)

    def _typed(self) -> Acuity:
        return parse_acuity(self.acuity.text(), self.notation.currentData())

    def _convert(self) -> None:
        self.problem.clear()
        try:
            self.equivalents.setText(self._typed().equivalents)
        except RefusalError:
            self.equivalents.clear()  # it may be half typed: saving says what is wrong

    def _filing(self, eye: Eye, when: VisitTime) -> FilingWork:
        return partial(add_typed_acuity, self._session.library, self._chart, eye, when, self._typed())


def type_acuity(session: Session, parent: QWidget) -> None:
    if session.chart:
        open_dialog(AcuityDialog(session, session.chart, parent))
