"""Asks where examinations belong, and shows what moving them there would do."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QGridLayout, QLineEdit, QWidget

from vfdesk.clinic.typed import typed_visit
from vfdesk.estimates.ui.exam_thumbnail import ExamThumbnail
from vfdesk.exams.identity import Eye, Eyes, one_eye
from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import Chart, Filed
from vfdesk.plots.translation import translated
from vfdesk.safekeeping.clinic.moving import MovePlan, carry_out_all, plan_moves
from vfdesk.safekeeping.clinic.other_eye import is_in_right_eye_form
from vfdesk.widgets.builders import Choice, button, column, container, label, row
from vfdesk.widgets.page_layouts import scroll_area
from vfdesk.widgets.session import Session


class MoveDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, exams: list[Filed], parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart, self._exams = session, chart, exams
        self._plans: list[MovePlan] = []
        self._from_table = False
        self.setWindowTitle(self.tr("Correct the patient, eye or date"))
        self.patient_id = QLineEdit(chart.patient.identity.patient_id)
        self.patient_id.selectAll()
        own_eyes = {exam.eye for exam in exams}
        eyes: dict[Eye | None, str] = (
            {None: self.tr("As filed")} if len(own_eyes) > 1 or own_eyes & set(Eyes) else {}
        )
        self.eye = Choice(self.tr("Eye"), eyes | {eye: translated(eye.label) for eye in Eye})
        self.eye.set_value(None if eyes else one_eye(exams[0].eye))
        self.visit = QLineEdit(placeholderText=self.tr("As filed"))
        self.only_label = QCheckBox(self.tr("&Only the table's eye was wrong, not its values"))
        form = QFormLayout()
        form.addRow(self.tr("To patient &ID"), self.patient_id)
        form.addRow(self.tr("Eye"), row(self.eye, None))
        form.addRow("", self.only_label)
        form.addRow(self.tr("&Date"), self.visit)
        self.who, self.consequences = label(role="strong", wrap=True), label(wrap=True)
        self.problem = label(role="warning", wrap=True)
        self.move_button = button(self.tr("&Move"), self._move, primary=True)
        now = self.tr("Now under {0} ({1})").format(chart.patient.title, chart.patient.details)
        first = f"{translated(exam_label(exams[0]))}, {exams[0].eye.value}, {exams[0].when}"
        heading = self.tr("{0} examinations").format(len(exams)) if exams[1:] else first
        side = container(
            column(
                label(heading, "heading", wrap=True),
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
        self.thumbnails = {exam.key: ExamThumbnail(session) for exam in exams}
        grid = QGridLayout()
        for place, view in enumerate(self.thumbnails.values()):
            view.setMinimumHeight(190)
            grid.addWidget(view, *divmod(place, 2))
        pictures = scroll_area(self.tr("The examinations, as they will be filed"), column(grid))
        pictures.setFixedWidth(460 if exams[1:] else 350)
        self.setLayout(row(side, pictures, spacing=14, margin=14))
        for changed in (
            self.patient_id.textChanged,
            self.visit.textChanged,
            self.eye.chosen,
            self.only_label.toggled,
        ):
            changed.connect(self._preview)
        session.tasks.run(
            lambda: any(is_in_right_eye_form(session.library, exam) for exam in exams),
            self._know_table,
            owner=self,
        )
        self._preview()

    def reject(self) -> None:
        if self.isEnabled():  # else a move is under way, and will answer here
            super().reject()

    def _know_table(self, from_table: bool) -> None:
        self._from_table = from_table
        self._preview()

    def _preview(self) -> None:
        patient_id, eye, typed = self.patient_id.text().strip(), self.eye.value(), self.visit.text()
        self.only_label.setVisible(
            self._from_table and any(eye not in (None, exam.eye) for exam in self._exams)
        )
        self._show_problem("")
        asked = (
            self._session.library,
            self._chart,
            self._exams,
            patient_id,
            eye,
            self.only_label.isChecked(),
        )

        def work() -> list[MovePlan]:
            return plan_moves(*asked, typed_visit(typed)) if patient_id else []

        self._session.tasks.run(work, self._show_plans, failed=self._show_problem, owner=self, channel=self)

    def _show_plans(self, plans: list[MovePlan]) -> None:
        self._plans = plans
        self.move_button.setEnabled(bool(plans))
        sentences = dict.fromkeys(sentence for plan in plans for sentence in plan.consequences)
        invitation = self.tr("Type the right patient's ID or date, or choose the other eye.")
        self.consequences.setText("\n".join(sentences) if plans else invitation)
        for plan in plans:
            self.who.setText(plan.patient.name_and_details)
            self.thumbnails[plan.exam.key].show_exam(plan.exam)

    def _show_problem(self, message: str) -> None:
        self._plans = []
        self.move_button.setEnabled(False)
        self.who.clear()
        self.consequences.clear()
        self.problem.setText(message)
        for exam in self._exams:
            self.thumbnails[exam.key].show_exam(exam)

    def _move(self) -> None:
        if self._plans:
            self.setEnabled(False)
            work = partial(carry_out_all, self._session.library, self._plans)
            self._session.change(work, self._moved, failed=self._not_moved)

    def _not_moved(self, message: str) -> None:
        self.setEnabled(True)
        self._show_problem(message)

    def _moved(self, text: str) -> None:
        self._session.tell(text)
        self.accept()
