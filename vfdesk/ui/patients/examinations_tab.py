"""Everything filed for the patient, where it came from, and the estimates that were made from it."""

from functools import partial

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QAbstractItemView, QComboBox

from vfdesk.clinic.printouts import confirmed_count
from vfdesk.estimates.reports.eye_panels import inputs_text
from vfdesk.estimates.ui.exam_thumbnail import ExamThumbnail
from vfdesk.exams.identity import Eye
from vfdesk.importing.ui.printout_dialog import PrintoutDialog
from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import (
    Chart,
    Filed,
    StoredEstimate,
    StoredField,
    StoredPrintout,
    time_order,
)
from vfdesk.plots.fields import estimate_plot
from vfdesk.plots.translation import translated
from vfdesk.safekeeping.ui.move_dialog import MoveDialog
from vfdesk.widgets.builders import button, column, container, label, open_dialog, row
from vfdesk.widgets.leave_out import toggle_left_out
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class ExaminationsTab(PatientTab):
    shows_one_eye = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._kept: list[StoredEstimate] = []
        rows = Rows[Filed](
            {
                self.tr("Visit"): lambda exam: str(exam.when),
                self.tr("Eye"): lambda exam: exam.eye.value,
                self.tr("Examination"): self._kind,
                self.tr("State"): self._state,
                self.tr("From"): lambda exam: ", ".join(filter(None, (exam.source.name, exam.source.place))),
            }
        )
        self.table = RowsView(self.tr("Examinations"), rows, (100, 46, 220, 210))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.selectionModel().selectionChanged.connect(self._preview)
        self.table.activated.connect(self._open)
        self.open_button = button(self.tr("Open the printo&ut…"), self._open, primary=True)
        self.leave_out_button = button("", self._toggle_left_out)
        self.move_button = button(self.tr("&Wrong patient, eye or date…"), self._move)
        self.remove_button = button(self.tr("Re&move"), self._remove)
        hint = label(
            self.tr("A removed examination can be restored. One that is left out stays on file."), "muted"
        )
        self._estimates = QComboBox()
        self._estimates.setAccessibleName(self.tr("Kept estimates"))
        self._estimates.currentIndexChanged.connect(self._show_kept)
        self.thumbnail = ExamThumbnail(session)
        self._plot, self._inputs = PlotView(session), label(role="muted", wrap=True)
        preview = container(column(self.thumbnail, self._estimates, self._plot, self._inputs))
        preview.setFixedWidth(350)
        buttons = row(self.open_button, self.leave_out_button, self.move_button, self.remove_button, None)
        layout = row(column(self.table, buttons, hint), preview)
        layout.setContentsMargins(0, 8, 0, 4)
        self.setLayout(layout)

    def show_chart(self, chart: Chart) -> None:
        chosen = [exam.key for exam in self.table.selected()]
        exams = sorted(
            chart.filed, key=lambda exam: (time_order(exam.when), exam.eye is Eye.RIGHT), reverse=True
        )
        self.table.rows.set_items(exams)
        visit = (self.session.eye, self.session.when)
        likely = [i for i, exam in enumerate(exams) if exam.key in chosen]
        likely += [i for i, exam in enumerate(exams) if (exam.eye, exam.when) == visit]
        # `selectRow` heeds a held Shift and then selects nothing, which leaves the last patient's preview.
        flag, place = QItemSelectionModel.SelectionFlag, self.table.rows.index(likely[0] if likely else 0, 0)
        self.table.selectionModel().setCurrentIndex(place, flag.ClearAndSelect | flag.Rows)
        self.table.scrollTo(self.table.currentIndex())

    def _state(self, exam: Filed) -> str:
        if isinstance(exam, StoredPrintout) and (chart := self.session.chart):
            waiting = exam.facts.proposal_count - confirmed_count(chart, exam)
            return self.tr("to confirm: {0}").format(waiting) if waiting > 0 else ""
        if isinstance(exam, StoredField) and exam.reason:
            return self.tr("left out: {0}").format(translated(exam.reason))
        return self.tr("left out") if exam.left_out else ""

    def _kind(self, exam: Filed) -> str:
        return translated(exam_label(exam))

    def _preview(self) -> None:
        self.session.tasks.cancel(self)
        self._estimates.hide()
        self._inputs.clear()
        self._plot.hide()
        selected = self.table.selected()
        for each in (self.leave_out_button, self.remove_button):
            each.setEnabled(len(selected) == 1)
        for exam in selected[:1]:
            self.open_button.setVisible(isinstance(exam, StoredPrintout))
            self.leave_out_button.setVisible(not isinstance(exam, StoredPrintout))
            self.leave_out_button.setText(self.tr("&Take back") if exam.left_out else self.tr("Leave &out"))
            self.thumbnail.show_exam(exam)
            work = partial(self.session.library.estimates.of, exam.key)
            self.session.tasks.run(work, self._list_kept, owner=self, channel=self)

    def _list_kept(self, kept: list[StoredEstimate]) -> None:
        self._kept = kept
        self._estimates.clear()
        for each in kept:
            model = each.estimate.model
            self._estimates.addItem(f"{each.made_at:%Y-%m-%d %H:%M} · {model.name} {model.version}")
        self._estimates.setVisible(bool(kept))
        self._plot.setVisible(bool(kept))

    def _show_kept(self, place: int) -> None:
        for exam in self.table.selected()[:1] if place >= 0 else ():
            assert not isinstance(exam, StoredPrintout)
            estimate = self._kept[place].estimate
            self._plot.set_plot(estimate_plot(estimate, exam.eye, self.session.field_style))
            used = self.tr("Inputs used: {0}.").format(
                inputs_text(estimate.inputs_used, self._kept[place].history)
            )
            self._inputs.setText(" ".join((used, *estimate.notes)))

    def _toggle_left_out(self) -> None:
        for exam in self.table.selected():
            if not isinstance(exam, StoredPrintout):
                toggle_left_out(self.session, exam, self)

    def _open(self) -> None:
        for exam in self.table.selected()[:1]:
            if isinstance(exam, StoredPrintout) and self.session.chart:
                open_dialog(PrintoutDialog(self.session, self.session.chart, exam, self))

    def _move(self) -> None:
        if (chart := self.session.chart) and (exams := self.table.selected()):
            open_dialog(MoveDialog(self.session, chart, exams, self))

    def _remove(self) -> None:
        for exam in self.table.selected():
            work = partial(self.session.library.examinations.remove, exam.key)
            self.session.change(work, partial(self._offer_undo, exam))

    def _offer_undo(self, exam: Filed, _result: None) -> None:
        text = self.tr("Removed: {0}, {1}, {2}.").format(self._kind(exam), exam.eye.value, exam.when)
        self.session.tell(text, partial(self.session.library.examinations.restore, exam.key))
