"""The open patient: who they are, their visits, and the tabs."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from vfdesk.exams.identity import Eye
from vfdesk.ui.analysis.analysis_tab import AnalysisTab
from vfdesk.ui.analysis.progression_tab import ProgressionTab
from vfdesk.ui.explain.explain_tab import ExplainTab
from vfdesk.ui.fields.fields_tab import FieldsTab
from vfdesk.ui.macula.macula_tab import MaculaTab
from vfdesk.ui.oct.oct_tab import OctTab
from vfdesk.ui.patient_tab import PatientTab
from vfdesk.ui.patients.examinations_tab import ExaminationsTab
from vfdesk.ui.patients.history_tab import HistoryTab
from vfdesk.ui.patients.timeline import Timeline
from vfdesk.ui.screening.screening_tab import ScreeningTab
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, column, holding, label, row, tooltip

TABS: tuple[Callable[[Session], PatientTab], ...] = (
    FieldsTab,
    ExplainTab,
    AnalysisTab,
    ProgressionTab,
    OctTab,
    MaculaTab,
    ScreeningTab,
    HistoryTab,
    ExaminationsTab,
)
_WHO_PX = 290


class PatientView(QWidget):
    def __init__(self, session: Session, empty_view: QWidget) -> None:
        """`empty_view` takes the place of the tabs while the patient has no examination."""
        super().__init__()
        self._session, self._empty_view = session, empty_view
        self.name, self.details = label(role="heading"), label(role="muted", wrap=True)
        self.badge = label(role="badge")
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        who = holding(column(None, self.name, self.details, row(self.badge, None), None, spacing=1))
        who.setFixedSize(_WHO_PX, 62)
        self.timeline = Timeline(session)
        self.eyes = Choice(self.tr("Eye"), {eye: eye.label for eye in Eye})
        self.eyes.chosen.connect(lambda: session.select(self.eyes.value()))
        self.tabs = QTabWidget()
        self._pages = [make(session) for make in TABS]
        controls = [page.controls for page in self._pages if page.controls]
        self.tabs.setCornerWidget(holding(row(None, self.eyes, *controls)), Qt.Corner.TopRightCorner)
        for page in self._pages:
            self.tabs.addTab(page, page.title)
        self.tabs.currentChanged.connect(self._show_controls)
        self._show_controls(0)
        layout = column(row(who, self.timeline), spacing=4)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(empty_view, 1)
        layout.addStretch()
        layout.setContentsMargins(12, 6, 10, 4)
        self.setLayout(layout)
        session.changed.connect(self._refresh)
        self._refresh()

    def _show_controls(self, place: int) -> None:
        shown = self._pages[place].controls or self.eyes
        for controls in (self.eyes, *(page.controls for page in self._pages if page.controls)):
            controls.setVisible(controls is shown)

    def _refresh(self) -> None:
        chart = self._session.chart
        # While the next patient loads, nothing of the last one stays in view.
        self.tabs.setVisible(chart is not None and bool(chart.examinations))
        self._empty_view.setVisible(chart is not None and not chart.examinations)
        notice = chart.patient.notice if chart else ""
        self.badge.setText(notice)
        self.badge.setVisible(bool(notice))
        self.details.setVisible(not notice)
        title = chart.patient.title if chart else ""
        self.name.ensurePolished()
        self.name.setText(self.name.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, _WHO_PX))
        self.name.setToolTip(tooltip(title))
        self.details.setText(chart.patient.details if chart else "")
        self.eyes.set_value(self._session.eye)
