"""Marking a treatment on an eye's time axis."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.chart_follow_up import MAX_TREATMENT_LENGTH, add_treatment
from vfdesk.exams.series import FollowedSeries
from vfdesk.library.records import Chart
from vfdesk.plots.translation import translated
from vfdesk.ui.saving_dialog import SavingDialog
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import column


class TreatmentDialog(SavingDialog):
    def __init__(self, session: Session, chart: Chart, series: FollowedSeries, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._add = partial(add_treatment, session.library, chart, series)
        self.setWindowTitle(self.tr("Treatment of {0}").format(translated(series.eye.label)))
        self.setMinimumWidth(420)
        self.when = QLineEdit(placeholderText=self.tr("YYYY-MM-DD") if series.dated else self.tr("year 1.5"))
        self.what = QLineEdit(placeholderText=self.tr("Trabeculectomy, latanoprost started, …"))
        self.what.setMaxLength(MAX_TREATMENT_LENGTH)
        form = QFormLayout()
        form.addRow(self.tr("&When"), self.when)
        form.addRow(self.tr("W&hat"), self.what)
        self.save_button.setText(self.tr("Add"))
        self.setLayout(column(form, self.problem, self._buttons(), margin=16))
        self.save_button.setDefault(True)

    def _change(self) -> Callable[[], object]:
        return partial(self._add, self.when.text(), self.what.text())
