"""Marking a treatment on an eye's time axis."""

from functools import partial

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.chart_follow_up import MAX_TREATMENT_LENGTH, add_treatment
from vfdesk.exams.series import FollowedSeries
from vfdesk.library.records import Chart
from vfdesk.plots.translation import translated
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import button, column, label, row


class TreatmentDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, series: FollowedSeries, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._add = partial(add_treatment, session.library, chart, series)
        self.setWindowTitle(self.tr("Treatment of {0}").format(translated(series.eye.label)))
        self.setMinimumWidth(420)
        self.when = QLineEdit(placeholderText=self.tr("YYYY-MM-DD") if series.dated else self.tr("year 1.5"))
        self.what = QLineEdit(placeholderText=self.tr("Trabeculectomy, latanoprost started, …"))
        self.what.setMaxLength(MAX_TREATMENT_LENGTH)
        form = QFormLayout()
        form.addRow(self.tr("&When"), self.when)
        form.addRow(self.tr("W&hat"), self.what)
        self.problem = label(role="warning", wrap=True)
        self.save_button = button(self.tr("Add"), self._save, primary=True)
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        self.setLayout(column(form, self.problem, buttons, margin=16))
        self.save_button.setDefault(True)

    def reject(self) -> None:
        if self.save_button.isEnabled():  # else a save is under way, and will answer here
            super().reject()

    def _save(self) -> None:
        self.save_button.setEnabled(False)
        work = partial(self._add, self.when.text(), self.what.text())
        self._session.change(work, lambda _: self.accept(), failed=self._refused)

    def _refused(self, message: str) -> None:
        self.problem.setText(message)
        self.save_button.setEnabled(True)
