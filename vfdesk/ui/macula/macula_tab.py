"""What the eye's macular images say of its central vision."""

from PySide6.QtWidgets import QTabWidget

from vfdesk.library.records import Chart
from vfdesk.ui.acuity.acuity_page import AcuityPage
from vfdesk.ui.macula.clusters_page import ClustersPage
from vfdesk.ui.patient_tab import PatientTab
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import column


class MaculaTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pages = QTabWidget(documentMode=True, tabBarAutoHide=True)
        self.pages.tabBar().setAccessibleName(self.tr("Views of the macula"))
        self.pages.addTab(ClustersPage(session), self.tr("Ganglion cells"))
        self.pages.addTab(AcuityPage(session), self.tr("Acuity"))
        self.setLayout(column(self.pages))

    def show_chart(self, chart: Chart) -> None:
        """Each page follows the session by itself."""
