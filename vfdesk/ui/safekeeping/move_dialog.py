"""Asks where an examination belongs, and shows what moving it there would do."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.safekeeping.moving import MovePlan, carry_out, plan_move
from vfdesk.clinic.safekeeping.other_eye import is_in_right_eye_form
from vfdesk.clinic.visits import EyeVisit
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart, Examination, StoredField, StoredScreening
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.screening.points import stored_answers_plot
from vfdesk.plots.translation import translated
from vfdesk.reports.eye_panels import measured_plot
from vfdesk.ui.plot_view import PlotView
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, button, column, holding, label, row


class MoveDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, exam: Examination, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart, self._exam = session, chart, exam
        self._plan: MovePlan | None = None
        self._from_table = False
        self.setWindowTitle(self.tr("Move an examination"))
        self.patient_id = QLineEdit(chart.patient.identity.patient_id)
        self.patient_id.selectAll()
        self.eye = Choice(self.tr("Eye"), {eye: translated(eye.label) for eye in Eye})
        self.eye.set_value(exam.eye)
        self.only_label = QCheckBox(self.tr("&Only the table's eye was wrong, not its values"))
        form = QFormLayout()
        form.addRow(self.tr("To patient &ID"), self.patient_id)
        form.addRow(self.tr("Eye"), row(self.eye, None))
        form.addRow("", self.only_label)
        self.who, self.consequences = label(role="strong", wrap=True), label(wrap=True)
        self.problem = label(role="warning", wrap=True)
        self.move_button = button(self.tr("&Move"), self._move, primary=True)
        now = self.tr("Now under {0} ({1}), {2}").format(
            chart.patient.title, chart.patient.details, exam.eye.value
        )
        side = holding(
            column(
                label(f"{name}, {exam.when}", "heading", wrap=True),
                label(now, "muted", wrap=True),
                form,
                self.who,
                self.consequences,
                self.problem,
                None,
                row(None, button(self.tr("Cancel"), self.reject), self.move_button),
            )
        )
        side.setMinimumSize(440, 400)
        self._plot = PlotView(session)
        self._plot.setFixedWidth(350)
        self.setLayout(row(side, self._plot, spacing=14, margin=14))
        self._plot.setVisible(isinstance(exam, StoredField | StoredScreening))
        for changed in (self.patient_id.textChanged, self.eye.chosen, self.only_label.toggled):
            changed.connect(self._preview)
        session.tasks.run(partial(is_in_right_eye_form, session.library, exam), self._know_table, owner=self)
        self._preview()

    def reject(self) -> None:
        if self.isEnabled():  # else a move is under way, and will answer here
            super().reject()

    def _know_table(self, from_table: bool) -> None:
        self._from_table = from_table
        self._preview()

    def _preview(self) -> None:
        patient_id, eye = self.patient_id.text().strip(), self.eye.value()
        self.only_label.setVisible(self._from_table and eye is not self._exam.eye)
        self._session.tasks.cancel(self)
        self._show_problem("")
        if not patient_id or (patient_id, eye) == (self._chart.patient.identity.patient_id, self._exam.eye):
            self.consequences.setText(self.tr("Type the right patient's ID, or choose the other eye."))
            return
        asked = (self._chart, self._exam, patient_id, eye, self.only_label.isChecked())
        work = partial(plan_move, self._session.library, *asked)
        self._session.tasks.run(work, self._show_plan, failed=self._show_problem, owner=self, channel=self)

    def _show_plan(self, plan: MovePlan) -> None:
        self._plan, exam = plan, plan.exam
        self.who.setText(f"{plan.patient.title} · {plan.patient.details}")
        self.consequences.setText("\n".join(plan.consequences))
        self.move_button.setEnabled(True)
        if isinstance(exam, StoredField):
            visit = EyeVisit(exam.eye, exam.when, None, exam)
            self._plot.set_plot(measured_plot(visit, self._session.field_style))
        elif isinstance(exam, StoredScreening):
            self._plot.set_plot(stored_answers_plot(exam.test, exam.eye, exam.when, exam.left_out))

    def _show_problem(self, message: str) -> None:
        self._plan = None
        self.move_button.setEnabled(False)
        self.who.clear()
        self.consequences.clear()
        self.problem.setText(message)
        self._plot.set_plot(Message(Panel(self.tr("After the move")), self.tr("The test will show here.")))

    def _move(self) -> None:
        if self._plan:
            self.setEnabled(False)
            work = partial(carry_out, self._session.library, self._plan)
            self._session.change(work, self._moved, failed=self._not_moved)

    def _not_moved(self, message: str) -> None:
        self.setEnabled(True)
        self._show_problem(message)

    def _moved(self, text: str) -> None:
        self._session.tell(text)
        self.accept()
