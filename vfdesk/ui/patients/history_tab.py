"""The History tab: one eye's history at one visit, typed, copied, or proposed from a note."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QPlainTextEdit, QScrollArea

from vfdesk.clinic.visits import lasting_history, recorded_age
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.history import CARE_LABELS, CHART_LABELS, History
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.formats.clinical_note import ParsedNote, parse_note
from vfdesk.library.records import Chart
from vfdesk.library.stored_form import history_from
from vfdesk.plots.translation import translated
from vfdesk.ui.patients.history_form import HistoryForm
from vfdesk.widgets.builders import button, column, container, label, row, say
from vfdesk.widgets.file_dialogs import ask_to_import
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session

Visit = tuple[int, Eye, VisitTime]


class HistoryTab(PatientTab):
    """The user's own answers are saved as they are given. Proposals wait to be confirmed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._visit: Visit | None = None
        self._saved = History()
        self._proposed: dict[str, str] = {}
        self._saves_under_way = 0
        self.form = HistoryForm()
        self.form.edited.connect(self._edited)
        self.heading, self.state = label(role="strong"), label(wrap=True)
        self.confirm_button = button(self.tr("Confir&m"), self._confirm, primary=True)
        self.confirm_button.setShortcut(QKeySequence("Ctrl+S"))
        self._discard_button = button(self.tr("&Discard"), self._discard)
        self.note = QPlainTextEdit(tabChangesFocus=True)
        self.note.setAcceptDrops(False)  # files dropped here are for the window
        self.note.setPlaceholderText(self.tr("Paste this visit's note, in English. It is not stored."))
        self.note.setAccessibleName(self.tr("Clinical note"))
        self.read_button = button(self.tr("Prefill from the &note"), self._read_note)
        self.copy_button = button(self.tr("Prefill from ea&rlier visits"), self._copy_earlier)
        load = button(self.tr("Load from a &table…"), self._load_table)
        side = container(column(self.note, self.read_button, self.copy_button, load))
        side.setFixedWidth(220)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setAccessibleName(self.tr("History form"))
        scroll.setWidget(self.form)
        top = row(self.heading, self._discard_button, self.confirm_button, spacing=12)
        top.insertWidget(1, self.state, 1)
        top.addStrut(32)
        layout = column(top, spacing=4)
        layout.addLayout(row(scroll, side), 1)
        layout.setContentsMargins(0, 4, 0, 4)
        self.setLayout(layout)

    def show_chart(self, chart: Chart) -> None:
        eye, when = self.session.eye, self.session.when
        if when is None:
            return
        if self._visit not in (None, (chart.patient.key, eye, when)) and self.form.is_being_typed():
            self._edited()  # into the visit that it was typed for
        visit, saved = (chart.patient.key, eye, when), chart.histories.get((eye, when), History())
        photographed = any((photo.eye, photo.when) == (eye, when) for photo in chart.photographs)
        remark = "" if photographed else self.tr(" (no photograph, so no estimate uses it)")
        self.heading.setText(f"{translated(eye.label)}, {when}{remark}")
        self.form.show_recorded(recorded_age(chart, eye, when), chart.patient.identity.sex)
        self.copy_button.setEnabled(bool(lasting_history(chart, eye, when).chart_items()))
        if visit != self._visit or (saved != self._saved and not self._saves_under_way):
            if self._visit and self._visit[0] != visit[0]:
                self.note.clear()
            self._visit, self._saved = visit, saved
            self._discard()
        estimating = self.session.models.get(LibraryEstimator)
        self.session.tasks.run(
            lambda: estimating.loaded().history_items,
            self.form.mark_unused,
            failed=lambda _: self.form.mark_unused(()),
            owner=self,
            channel=self.form,
        )

    def _say(self, text: str, role: str = "muted") -> None:
        say(self.state, text, role)
        self.form.mark_proposed(self._proposed)
        for each in (self.confirm_button, self._discard_button):
            each.setVisible(bool(self._proposed))

    def _edited(self) -> None:
        if not self._proposed:
            self._confirm()

    def _confirm(self) -> None:
        assert self._visit is not None
        try:
            care = {key: value for key, value in self._saved.chart_items().items() if key in CARE_LABELS}
            history = history_from(self.form.history().chart_items() | care)
        except RefusalError as refusal:
            self._say(self.tr("Not saved. {0}").format(refusal), "warning")
            return
        self._proposed = {}
        self._say(self.tr("Saved."))
        if history != self._saved:
            was, self._saved = self._saved, history
            self._saves_under_way += 1
            work = partial(self.session.library.follow_up.set_history, *self._visit, history, was)
            self.session.change(work, self._save_ended, failed=self._save_ended)

    def _save_ended(self, problem: str | None) -> None:
        self._saves_under_way -= 1
        if problem:
            self.session.complain(self.tr("History: {0}").format(problem))
            self.session.changed.emit()  # the form goes back to what the library was last seen to hold

    def _discard(self) -> None:
        self.session.tasks.cancel(self)
        self._proposed = {}
        self.form.set_history(self._saved)
        self._say(self.tr("Answers are saved as you give them. Unknown is never taken for no."))

    def _propose(self, history: History, sources: dict[str, str], remark: str = "") -> None:
        self._proposed |= sources
        self.form.set_history(history, only=sources)
        if sources:
            text = self.tr("Not saved yet: check the {0} marked items; hover one for its source.")
            self._say(f"{text.format(len(self._proposed))} {remark}", "warning")
        else:
            self._say(self.tr("Nothing was found to fill in. {0}").format(remark), "warning")

    def _read_note(self) -> None:
        work = partial(parse_note, self.note.toPlainText(), self.session.eye)
        failed = partial(self._say, role="warning")
        self.session.tasks.run(work, self._note_read, failed=failed, owner=self, channel=self)

    def _note_read(self, note: ParsedNote) -> None:
        disputed = ", ".join(CHART_LABELS[key] for key in note.conflicts)
        remark = self.tr("The note disagrees with itself on: {0}.").format(disputed) if disputed else ""
        self._propose(note.history, dict(note.quotes), remark)

    def _copy_earlier(self) -> None:
        if self.session.chart and self._visit:
            earlier = lasting_history(self.session.chart, *self._visit[1:])
            gaps = earlier.chart_items().keys() - self._saved.chart_items().keys()
            self._propose(earlier, dict.fromkeys(gaps, self.tr("From an earlier visit")))

    def _load_table(self) -> None:
        ask_to_import(self.session, self, self.tr("Load histories"), self.tr("Tables (*.csv *.xlsx)"))
