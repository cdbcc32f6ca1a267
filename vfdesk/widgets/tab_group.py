"""Several subjects' pages under one tab."""

from collections.abc import Sequence
from pkgutil import resolve_name

from PySide6.QtWidgets import QTabWidget

from vfdesk.declarations import Tab
from vfdesk.library.records import Chart
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import column
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session


class TabGroup(PatientTab):
    def __init__(self, tabs: Sequence[Tab], session: Session) -> None:
        super().__init__(session)
        self.pages = QTabWidget(documentMode=True, tabBarAutoHide=True)
        self.pages.tabBar().setAccessibleName(self.tr("Views in this tab"))
        for tab in tabs:
            self.pages.addTab(resolve_name(tab.page)(session), translated(tab.title))
        self.setLayout(column(self.pages))

    def show_chart(self, chart: Chart) -> None:
        """Each page follows the session by itself."""
