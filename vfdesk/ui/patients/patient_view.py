"""The open patient: who they are, their visits, and the tabs."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import ScanPattern
from vfdesk.library.records import Chart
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
        for title, (page_class, _) in self._pages().items():
            self.tabs.add_later(title, f"vfdesk.ui.{page_class}")
        self._corner = row(None, self.eyes, spacing=0)
        self._controls: list[QWidget] = [self.eyes]
        self.tabs.setCornerWidget(holding(self._corner), Qt.Corner.TopRightCorner)
        self.tabs.page_changed.connect(self._show_controls)
        self.tabs.page_changed.connect(self._offer_tabs)
        layout = column(row(who, self.timeline), spacing=4)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(empty_view, 1)
        layout.addStretch()
        layout.setContentsMargins(12, 6, 10, 4)
        self.setLayout(layout)
        session.changed.connect(self._refresh)
        session.patient_opened.connect(lambda: self.tabs.setCurrentIndex(0))
        session.test_opened.connect(self._show_test)
        self._refresh()

    def _pages(self) -> dict[str, tuple[str, Callable[[Chart], object]]]:
        """Each with its class, and whether a chart has something for it."""
        return {
            self.tr("Overview"): ("overview.overview_tab:OverviewTab", bool),
            self.tr("Fields"): ("fields.fields_tab:FieldsTab", lambda c: c.fields or _has_images(c)),
            self.tr("Explain"): ("explain.explain_tab:ExplainTab", lambda c: c.photographs or c.scans),
            self.tr("Analysis"): ("analysis.analysis_tab:AnalysisTab", lambda c: c.fields or _has_images(c)),
            self.tr("Progression"): ("analysis.progression_tab:ProgressionTab", lambda c: c.fields),
            self.tr("Compare"): ("compare.compare_tab:CompareTab", _has_two_visits),
            self.tr("Structure"): (
                "overview.structure_tab:StructureTab",
                lambda c: c.rnfl or _has_volumes(c),
            ),
            self.tr("OCT"): ("oct.oct_tab:OctTab", lambda c: c.scans or c.stated_rnfl),
            self.tr("Macula"): ("macula.macula_tab:MaculaTab", lambda c: _has_volumes(c) or c.acuities),
            self.tr("Screening"): ("screening.screening_tab:ScreeningTab", lambda c: c.screenings),
            self.tr("History"): ("patients.history_tab:HistoryTab", bool),
            self.tr("Examinations"): ("patients.examinations_tab:ExaminationsTab", bool),
        }

    def _show_test(self) -> None:
        place = list(self._pages()).index(self.tr("Analysis"))
        self.tabs.show_page(place, lambda page: page.show_measured())

    def _offer_tabs(self) -> None:
        """The View menu reaches the empty ones too."""
        if chart := self._session.chart:
            for place, (_, has_something) in enumerate(self._pages().values()):
                is_wanted = bool(has_something(chart)) or place == self.tabs.currentIndex()
                if self.tabs.isTabVisible(place) != is_wanted:
                    self.tabs.setTabVisible(place, is_wanted)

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
        self._offer_tabs()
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


def _has_images(chart: Chart) -> bool:
    return bool(chart.photographs or chart.scans or chart.stated_rnfl)


def _has_volumes(chart: Chart) -> bool:
    return any(scan.facts.pattern in (ScanPattern.VOLUME, ScanPattern.MAP) for scan in chart.scans)


def _has_two_visits(chart: Chart) -> bool:
    visits = {(each.eye, each.when) for kind in (chart.photographs, chart.fields) for each in kind}
    return len(visits) > len({eye for eye, _ in visits})
