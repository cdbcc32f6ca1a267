"""An eye's RNFL by quadrant, and its ganglion cell layers, over time."""

from dataclasses import replace
from functools import partial

from vfdesk.clinic.summary import rnfl_series
from vfdesk.exams.identity import Eye
from vfdesk.exams.overview_line import Line, Tone
from vfdesk.exams.tracks import Tracks
from vfdesk.follow_up.clinic.structure import structure_over_time
from vfdesk.follow_up.plots.overview import LinesPanel
from vfdesk.follow_up.ui.time_charts import TimeCharts
from vfdesk.library.records import Chart
from vfdesk.paper import oct_panels
from vfdesk.phrases import phrase
from vfdesk.plots.panel import Panel
from vfdesk.widgets.builders import column, container, row
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class StructureTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: tuple[Chart, Eye] | None = None
        self.first, self.latest, self.brief = (PlotView(session) for _ in range(3))
        self.charts = TimeCharts(session)
        left, whole = column(spacing=4), row(spacing=4)
        self._quadrants = container(row(self.first, self.latest, spacing=4))
        left.addWidget(self._quadrants, 1)
        left.addWidget(self.brief, 1)
        whole.addLayout(left, 1)
        whole.addWidget(self.charts, 1)
        whole.setContentsMargins(0, 5, 0, 0)
        self.setLayout(whole)

    def show_chart(self, chart: Chart) -> None:
        eye = self.session.eye
        if self._shown == (chart, eye):
            return
        self._shown, series = (chart, eye), rnfl_series(chart, eye)
        self._quadrants.setVisible(bool(series))
        for view, shown in ((self.first, series[:-1][:1]), (self.latest, series[-1:])):
            view.setVisible(bool(shown))
            for stored in shown:
                plot = oct_panels.quadrant_plot(stored.rnfl, eye)
                view.set_plot(
                    replace(plot, panel=replace(plot.panel, subtitle=f"{stored.when} {stored.rnfl.device}"))
                )
        norms = [
            Line(phrase("RNFL is {}.", oct_panels.norms_text(each.rnfl)), Tone.ASIDE) for each in series[-1:]
        ]
        self._show(eye, [], self.tr("Reading…"), (Tracks(dated=False), []))
        work = partial(structure_over_time, self.session.library, chart, eye)
        done = partial(
            self._show, eye, norms, self.tr("This eye has no RNFL or GCIPL values, and no macular scan.")
        )
        self.session.tasks.run(work, done, owner=self, channel=self)

    def _show(self, eye: Eye, norms: list[Line], message: str, found: tuple[Tracks, list[Line]]) -> None:
        self.charts.message = message
        self.charts.show_tracks(Panel(self.tr("Over time"), eye), found[0])
        self.brief.set_plot(LinesPanel(Panel(self.tr("Change"), eye), [*found[1], *norms]))
