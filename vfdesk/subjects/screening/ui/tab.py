"""The visit's screening test, with its estimates or their explanation."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QStackedWidget

from vfdesk.clinic.visits import nearest
from vfdesk.exams.identity import VisitTime
from vfdesk.exams.screening import ScreenedVisit
from vfdesk.library.records import Chart, StoredField, StoredScreening
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.screening_points import stored_answers_plot
from vfdesk.plots.translation import translated
from vfdesk.subjects.screening.clinic.charts import screen_stored, screenable_fields, screening_at
from vfdesk.subjects.screening.clinic.entry import add_synthesised
from vfdesk.subjects.screening.plots import explanation
from vfdesk.subjects.screening.plots.estimates import ScreeningPlots
from vfdesk.subjects.screening.ui.entry_dialog import EntryDialog
from vfdesk.widgets.builders import Choice, EmptyView, button, column, container, label, open_dialog, row
from vfdesk.widgets.file_dialogs import ask_to_import
from vfdesk.widgets.page_layouts import fill
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_BARS_WIDTH = 340


class ScreeningTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown: ScreenedVisit | None = None
        self._stored_key: int | None = None
        self._field: StoredField | None = None
        self.explain = Choice(self.tr("Show"), {False: self.tr("E&stimates"), True: self.tr("E&xplain")})
        self.explain.chosen.connect(self._turn_page)
        self.enter_button = button(self.tr("Enter &answers…"), self._enter)
        self.synthesise_button = button(self.tr("S&ynthesise from the field"), self._synthesise)
        import_button = button(self.tr("I&mport a table…"), self._import)
        self.source = label(role="strong")
        self.empty = EmptyView("", "")
        self.estimates = [PlotView(session) for _ in range(8)]
        self.reasons, self.archetypes = ([PlotView(session) for _ in range(count)] for count in (4, 7))
        self._stack = QStackedWidget()
        note = label(translated(explanation.ARCHETYPE_NOTE), "muted", wrap=True)
        explained = column(row(*self.reasons, spacing=6), note, row(*self.archetypes, spacing=4), spacing=6)
        for page in (self.empty, container(self._estimates_grid()), container(explained)):
            self._stack.addWidget(page)
        bar = row(self.explain, self.source, None, self.enter_button, import_button, self.synthesise_button)
        layout = column(bar, self._stack, spacing=6)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)

    def _estimates_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, view in enumerate(self.estimates):
            grid.addWidget(view, *divmod(place, 4))
        for view in self.estimates[3::4]:
            view.setFixedWidth(_BARS_WIDTH)
        return grid

    def show_chart(self, chart: Chart) -> None:
        session, eye, when = self.session, self.session.eye, self.session.when
        session.tasks.cancel(self)
        self._field = nearest(screenable_fields(chart, eye), when, session.preferred) if when else None
        self._offer_actions(chart)
        stored = screening_at(chart, eye, when, session.preferred) if when else None
        if stored is None:
            text = self.tr("Enter its 28 answers, import a table, or synthesise them from a measured 24-2.")
            self._say(self.tr("{0} has no screening test").format(translated(eye.label)), text)
            return
        if stored.key != self._stored_key:  # one test's results never stand under another's name
            self._say(self.tr("Estimating…"), "")
        self._stored_key = stored.key
        work, failed = partial(screen_stored, session.models, chart, stored), partial(self._refused, stored)
        session.tasks.run(work, self._show, failed=failed, owner=self, channel=self)

    def _offer_actions(self, chart: Chart) -> None:
        self.enter_button.setEnabled(not chart.patient.notice)
        self.synthesise_button.setEnabled(self._field is not None)
        self.synthesise_button.setToolTip(
            self.tr("From the field of {0}. It is marked as synthesised.").format(self._field.when)
            if self._field
            else self.tr("It needs a Humphrey 24-2 or 30-2 of this eye.")
        )

    def _show(self, visit: ScreenedVisit) -> None:
        self.shown, plots = visit, ScreeningPlots(visit)
        source = self.tr("SYNTHESISED, {0}") if visit.screened.test.synthesised else self.tr("Test of {0}")
        self.source.setText(source.format(visit.when))
        above = [plots.answers(), *plots.estimated_maps(), plots.present()]
        fill(self.estimates, [*above, plots.notes(), *plots.measured_maps(), plots.past()])
        flips = [explanation.flip_plot(visit, key) for key in ("md", "md_slope")]
        fill(self.reasons, [*flips, explanation.importance_plot(visit), explanation.cohort_plot(visit)])
        fill(self.archetypes, explanation.archetype_plots(visit))
        self._turn_page()

    def _refused(self, stored: StoredScreening, message: str) -> None:
        """The answers are a record, and stay in view without their estimates."""
        self._say("", "")
        answers = stored_answers_plot(stored.test, stored.eye, stored.when, stored.left_out)
        fill(self.estimates, [answers, Message(Panel(self.tr("No estimate"), stored.eye), message, True)])
        self._stack.setCurrentIndex(1)

    def _turn_page(self) -> None:
        self.explain.setEnabled(self.shown is not None)
        self._stack.setCurrentIndex(1 + self.explain.value() if self.shown else 0)

    def _say(self, heading: str, text: str) -> None:
        self.shown = self._stored_key = None
        self.source.clear()
        self.empty.say(heading, text)
        self._turn_page()

    def _enter(self) -> None:
        if self.session.chart:
            open_dialog(EntryDialog(self.session, self.session.chart, self))

    def _import(self) -> None:
        ask_to_import(self.session, self, self.tr("Import screening tests"))

    def _synthesise(self) -> None:
        session, chart, field = self.session, self.session.chart, self._field
        if not (chart and field):
            return

        def show(when: VisitTime) -> None:
            if session.patient_key == chart.patient.key:  # no dialog keeps the user from moving on
                session.select_when_loaded(field.eye, when)

        session.change(partial(add_synthesised, session.library, chart, field), show)
