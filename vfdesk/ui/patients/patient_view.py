"""The open patient: who they are, their visits, and the tabs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from vfdesk.exams.identity import Eye
from vfdesk.plots.glyphs import legible
from vfdesk.plots.translation import translated
from vfdesk.ui.lazy_tabs import LazyTabs
from vfdesk.ui.patient_tab import PatientTab
from vfdesk.ui.patients.timeline import Timeline
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, column, holding, label, row, tab_through, tooltip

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
        self.eyes = Choice(self.tr("Eye"), {eye: translated(eye.label) for eye in Eye})
        self.eyes.chosen.connect(lambda: session.select(self.eyes.value()))
        self.tabs = LazyTabs(session)
        self.tabs.tabBar().setAccessibleName(self.tr("Views of the patient"))
        for title, page_class in self._pages().items():
            self.tabs.add_later(title, f"vfdesk.ui.{page_class}")
        self._corner = row(None, self.eyes, spacing=0)
        self._controls: list[QWidget] = [self.eyes]
        self.tabs.setCornerWidget(holding(self._corner), Qt.Corner.TopRightCorner)
        self.tabs.page_changed.connect(self._show_controls)
        layout = column(row(who, self.timeline), spacing=4)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(empty_view, 1)
        layout.addStretch()
        layout.setContentsMargins(12, 6, 10, 4)
        self.setLayout(layout)
        session.changed.connect(self._refresh)
        session.test_opened.connect(self._show_test)
        self._refresh()

    def _pages(self) -> dict[str, str]:
        return {
            self.tr("Fields"): "fields.fields_tab:FieldsTab",
            self.tr("Explain"): "explain.explain_tab:ExplainTab",
            self.tr("Analysis"): "analysis.analysis_tab:AnalysisTab",
            self.tr("Progression"): "analysis.progression_tab:ProgressionTab",
            self.tr("Compare"): "compare.compare_tab:CompareTab",
            self.tr("OCT"): "oct.oct_tab:OctTab",
            self.tr("Macula"): "macula.macula_tab:MaculaTab",
            self.tr("Screening"): "screening.screening_tab:ScreeningTab",
            self.tr("History"): "patients.history_tab:HistoryTab",
            self.tr("Examinations"): "patients.examinations_tab:ExaminationsTab",
        }

    def _show_test(self) -> None:
        place = list(self._pages()).index(self.tr("Analysis"))
        self.tabs.show_page(place, lambda page: page.show_measured())

    def _show_controls(self) -> None:
        page, shown = self.tabs.currentWidget(), None
        if isinstance(page, PatientTab):
            shown = page.controls or (self.eyes if page.shows_one_eye else None)
        if shown and shown not in self._controls:
            self._controls.append(shown)
            self._corner.addWidget(shown)
            tab_through(self.tabs.tabBar(), *shown.findChildren(QWidget))
        for controls in self._controls:
            controls.setVisible(controls is shown)
        self._corner.activate()

    def _refresh(self) -> None:
        chart = self._session.chart
        # While the next patient loads, nothing of the last one stays in view.
        self.tabs.setVisible(chart is not None and bool(chart.examinations))
        self._empty_view.setVisible(chart is not None and not chart.examinations)
        notice = chart.patient.notice if chart else ""
        self.badge.setText(translated(notice))
        self.badge.setVisible(bool(notice))
        self.details.setVisible(not notice)
        title = legible(chart.patient.title) if chart else ""
        self.name.ensurePolished()
        self.name.setText(self.name.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, _WHO_PX))
        self.name.setToolTip(tooltip(title))
        self.details.setText(legible(chart.patient.details) if chart else "")
        self.eyes.set_value(self._session.eye)
