"""The eye's OCT examination at the visit in focus, or the nearest one under its own date."""

from functools import partial

from PySide6.QtWidgets import QComboBox

from vfdesk.clinic.oct.stored import load_scan
from vfdesk.clinic.oct.visits import OctExam, oct_exams, shown_oct
from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import Chart, StoredScan
from vfdesk.plots.translation import translated
from vfdesk.subjects.oct.ui.entry_dialog import PairDialog, RnflDialog, open_oct_dialog
from vfdesk.subjects.oct.ui.viewer import OctViewer
from vfdesk.widgets.builders import EmptyView, button, column, container, label, named, row
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session


class OctTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._exams: list[OctExam] = []
        self._chosen_key = 0
        self.chooser = named(QComboBox(), self.tr("OCT examination"))
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.activated.connect(self._choose)
        self.elsewhen = label(role="warning")
        self.viewer = OctViewer(session)
        self._entry_buttons = [
            button(text, partial(open_oct_dialog, dialog, session, self))
            for _ in range(2)
            for text, dialog in (
                (self.tr("Type RNFL values…"), RnflDialog),
                (self.tr("Pair two OCT images…"), PairDialog),
            )
        ]
        advice = self.tr(
            "Drop a Heidelberg .vol, XML or E2E export, a Topcon FDA file, DICOM tomography "
            "or a table of RNFL values on the window."
        )
        self.empty = EmptyView("", advice, *self._entry_buttons[:2])
        top = row(self.chooser, self.elsewhen, None, *self._entry_buttons[2:])
        self._filled = container(column(top, self.viewer, spacing=6))
        self._filled.hide()
        layout = column(self._filled, self.empty)
        layout.setContentsMargins(0, 8, 0, 4)
        self.setLayout(layout)

    def show_chart(self, chart: Chart) -> None:
        eye, when = self.session.eye, self.session.when
        exam = when and shown_oct(chart, eye, when, {self._chosen_key})
        self._exams = oct_exams(chart, eye)[::-1]
        exam = exam or next(iter(self._exams), None)  # all may have been left out
        self.session.tasks.cancel(self)
        self._filled.setVisible(exam is not None)
        self.empty.setVisible(exam is None)
        self.empty.heading.setText(self.tr("No OCT of {0}").format(translated(eye.label)))
        for each in self._entry_buttons:
            each.setVisible(not chart.patient.demonstration)
        if exam is None:
            return
        self.chooser.clear()
        self.chooser.addItems([f"{each.when} · {exam_label(each)}" for each in self._exams])
        self.chooser.setCurrentIndex(self._exams.index(exam))
        self.elsewhen.setText(
            "" if exam.when == when else self.tr("From another visit than {0}").format(when)
        )
        self.viewer.show_exam(exam)
        if isinstance(exam, StoredScan) and self.viewer.scan is None:
            work = partial(load_scan, self.session.library, exam)
            self.session.tasks.run(
                work, self.viewer.show_scan, failed=self.viewer.show_problem, owner=self, channel=self
            )

    def _choose(self, place: int) -> None:
        exam = self._exams[place]
        self._chosen_key = exam.key
        self.session.select(when=exam.when)
        self.session.prefer(exam)
        self.viewer.setFocus()
