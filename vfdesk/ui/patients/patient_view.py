"""The open patient: who they are, their visits, and the tabs."""

from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from vfdesk.declarations import Tab, declarations
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart
from vfdesk.plots.glyphs import legible
from vfdesk.plots.translation import translated
from vfdesk.ui.patients.timeline import Timeline
from vfdesk.widgets.builders import Choice, column, container, label, row, tab_through, tooltip
from vfdesk.widgets.lazy_tabs import LazyTabs
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session


class TabGroup(PatientTab):
    """Shows several subjects' pages under one tab."""

    def __init__(self, tabs: Sequence[Tab], session: Session) -> None:
        super().__init__(session)
        self.pages = QTabWidget(documentMode=True, tabBarAutoHide=True)
        self.pages.tabBar().setAccessibleName(self.tr("Views in this tab"))
        for tab in tabs:
            self.pages.addTab(resolve_name(tab.page)(session), translated(tab.title))
        self.setLayout(column(self.pages))

    def show_chart(self, chart: Chart) -> None:
        """Each page follows the session by itself."""


_WHO_PX = 290


class PatientView(QWidget):
    def __init__(self, session: Session, empty_view: QWidget) -> None:
        """`empty_view` takes the place of the tabs while the patient has no examination."""
        super().__init__()
        self._session, self._empty_view = session, empty_view
        self.name, self.details = label(role="heading"), label(role="muted", wrap=True)
        self.badge = label(role="badge")
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        who = container(column(None, self.name, self.details, row(self.badge, None), None, spacing=1))
        who.setFixedSize(_WHO_PX, 62)
        self.timeline = Timeline(session)
        self.eyes = Choice(self.tr("Eye"), {eye: translated(eye.label) for eye in Eye})
        self.eyes.chosen.connect(lambda: session.select(self.eyes.value()))
        self.tabs = LazyTabs(session)
        self.tabs.tabBar().setAccessibleName(self.tr("Views of the patient"))
        self._groups = _tab_groups()
        for title, group in self._groups.items():
            self.tabs.add_later(translated(title), partial(_page_class, group))
        self._corner = row(None, self.eyes, spacing=0)
        self._controls: list[QWidget] = [self.eyes]
        self.tabs.setCornerWidget(container(self._corner), Qt.Corner.TopRightCorner)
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

    def _show_test(self) -> None:
        place = list(self._groups).index("Analysis")
        self.tabs.show_page(place, lambda page: page.show_measured())

    def _offer_tabs(self) -> None:
        """Hides the tabs that have nothing to show. The View menu still reaches them."""
        if chart := self._session.chart:
            for place, group in enumerate(self._groups.values()):
                is_wanted = any(tab.has_content(chart) for tab in group) or place == self.tabs.currentIndex()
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
        if chart and chart.printouts and not chart.examinations:  # no other tab has anything to show
            self.tabs.setCurrentIndex(list(self._groups).index("Examinations"))
        self._offer_tabs()
        # While the next patient loads, nothing of the last one stays in view.
        self.tabs.setVisible(chart is not None and bool(chart.filed))
        self._empty_view.setVisible(chart is not None and not chart.filed)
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


def _tab_groups() -> dict[str, list[Tab]]:
    """The pages of each tab, by the tab's title."""
    groups: dict[str, list[Tab]] = {}
    for tab in (
        Tab(
            "Overview",
            "vfdesk.follow_up.ui.overview_tab:OverviewTab",
            lambda c: c.examinations or not c.printouts,
        ),
        Tab("Fields", "vfdesk.estimates.ui.fields_tab:FieldsTab", _has_fields_or_images),
        Tab("Explain", "vfdesk.estimates.ui.explain_tab:ExplainTab", lambda c: c.photographs or c.scans),
        Tab("Analysis", "vfdesk.estimates.ui.analysis_tab:AnalysisTab", _has_fields_or_images),
        Tab("Progression", "vfdesk.follow_up.ui.progression_tab:ProgressionTab", lambda c: c.fields),
        Tab("Compare", "vfdesk.estimates.ui.compare_tab:CompareTab", _has_two_visits),
        Tab("Structure", "vfdesk.follow_up.ui.structure_tab:StructureTab", _has_structure),
        *(tab for subject in declarations() for tab in subject.tabs),
        Tab(
            "History",
            "vfdesk.ui.patients.history_tab:HistoryTab",
            lambda c: c.examinations or not c.printouts,
        ),
        Tab("Examinations", "vfdesk.ui.patients.examinations_tab:ExaminationsTab", bool),
    ):
        groups.setdefault(tab.group or tab.title, []).append(tab)
    return groups


def _page_class(group: Sequence[Tab]) -> Callable[[Session], QWidget]:
    classes = [resolve_name(tab.page) for tab in group]  # the slow imports, off the GUI thread
    return partial(TabGroup, group) if group[0].group else classes[0]


def _has_fields_or_images(chart: Chart) -> bool:
    return bool(chart.fields or chart.photographs or chart.scans or chart.stated_rnfl)


def _has_structure(chart: Chart) -> bool:
    return bool(chart.rnfl or chart.stated_gcipl or chart.has_volumes)


def _has_two_visits(chart: Chart) -> bool:
    visits = {(each.eye, each.when) for kind in (chart.photographs, chart.fields) for each in kind}
    return len(visits) > len({eye for eye, _ in visits})
