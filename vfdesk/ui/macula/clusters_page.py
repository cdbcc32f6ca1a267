"""The ganglion cell layers against the norms, beside the measured field."""

from vfdesk.library.records import Chart
from vfdesk.ui.patient_tab import PatientTab
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import EmptyView, column


class ClustersPage(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session, self.tr("Ganglion cells"))
        self.empty = EmptyView("", self.tr("Drop a segmented macular volume on the window."))
        self.setLayout(column(self.empty))

    def show_chart(self, chart: Chart) -> None:
        self.empty.heading.setText(self.tr("No macular scan of {0}").format(self.session.eye.label))
