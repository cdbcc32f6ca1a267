"""The panel beside the import preview, which shows the selected rows and asks whose they are."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.importing.candidates import ImportVerdict, Status
from vfdesk.clinic.importing.oct import candidate_scan
from vfdesk.clinic.importing.people import identity_text, with_id
from vfdesk.clinic.importing.questions import Reply
from vfdesk.clinic.importing.scanning import thumbnail
from vfdesk.clinic.typed import typed_visit
from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.history import CHART_LABELS, History
from vfdesk.exams.identity import Eye, Eyes, Identity, one_eye
from vfdesk.exams.printout import PrintoutFacts
from vfdesk.exams.scan import Rnfl
from vfdesk.exams.screening import ScreeningTest
from vfdesk.exams.treatment import Therapy
from vfdesk.formats.pdf.printout import first_page
from vfdesk.importing.ui.preview_rows import PreviewRows
from vfdesk.library.records import ScanFacts
from vfdesk.paper.oct_panels import scan_glimpse
from vfdesk.plots.fields import FieldStyle, field_plot
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.photograph import PhotographPlot, to_image
from vfdesk.plots.screening_points import answers_plot
from vfdesk.widgets.builders import button, column, label, restyle, row
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class AnswerPanel(QWidget):
    answered = Signal()

    def __init__(self, session: Session, rows: PreviewRows) -> None:
        super().__init__()
        self._session, self._rows = session, rows
        self._suggested: Identity | None = None
        self._asked: list[int] = []  # the places that the question on show is about
        self._places: list[int] = []
        self._pictured: object = None
        self._picture = PlotView(session)
        self._picture.setMinimumHeight(120)
        self._heading, self.message = label(role="strong"), label(role="warning", wrap=True)
        self.patient_id = QLineEdit()
        self.visit = QLineEdit(placeholderText=self.tr("A date, today, or: year 1.5"))
        self.eye_buttons = {eye: button(eye.value, partial(self._set_eye, eye)) for eye in Eye}
        for eye, each in self.eye_buttons.items():
            each.setText(self.tr("OD (&right eye)") if eye is Eye.RIGHT else self.tr("OS (&left eye)"))
            each.setCheckable(True)
        self.whose = label(role="strong", wrap=True)
        self.patient_button = button(self.tr("&Yes, they are this patient's"), self._accept_patient)
        self.suggestions_button = button(
            self.tr("&Accept suggested eyes and dates"), self._accept_suggestions
        )
        replies = {
            Reply.IDENTITY: self.tr("It is the &same person"),
            Reply.SAME_PATIENT: self.tr("It is the &same person"),
            Reply.OTHER_PATIENT: self.tr("It is a&nother person"),
            Reply.UNNAMED: self.tr("It is this patient's all the &same"),
            Reply.SECOND_PATIENT: self.tr("&File it under this patient too"),
            Reply.CORRECTION: self.tr("It is a &correction: replace"),
            Reply.RETEST: self.tr("It is a&nother test: keep both"),
        }
        self.reply_buttons = {
            each: button(text, partial(self._reply, each)) for each, text in replies.items()
        }
        form = QFormLayout()
        form.addRow(self.tr("&Patient ID"), self.patient_id)
        form.addRow(self.whose)
        form.addRow(self.patient_button)
        form.addRow(self.tr("Eye"), row(*self.eye_buttons.values(), spacing=4))
        form.addRow(self.tr("&Date"), self.visit)
        question = (self.message, *self.reply_buttons.values())
        self.setLayout(column(self._heading, form, self.suggestions_button, *question, self._picture))
        self.setFixedWidth(290)
        self.patient_id.textEdited.connect(self._set_patient)
        self.visit.textEdited.connect(self._set_visit)
        self.visit.editingFinished.connect(self._explain_visit)

    def select(self, places: list[int]) -> None:
        self._places = places
        self.setEnabled(bool(places))
        self._fill_edits()
        self.refresh()

    def refresh(self) -> None:
        """Shows the latest review, and leaves alone what is being typed."""
        verdicts, draft = self._verdicts(), self._rows.draft
        self._heading.setText(self.tr("Details of the selected rows: {0:,}").format(len(verdicts)))
        self.visit.setEnabled(any(verdict.candidate.reading.when is None for verdict in verdicts))
        eyes = {verdict.eye for verdict in verdicts}
        for eye, each in self.eye_buttons.items():
            each.setEnabled(any(v.candidate.side(None) in (None, Eyes.UNSTATED) for v in verdicts))
            each.setChecked(eyes == {eye})
        open_places = [
            place for place in self._places if self._rows.verdicts[place].status is Status.INCOMPLETE
        ]
        offers = (draft.suggestion(place) for place in open_places)
        self.suggestions_button.setVisible(any(offer.eye or offer.when for offer in offers))
        self._show_whose(verdicts, open_places)
        self._show_question(verdicts)
        pictured = self._asked or self._places
        self._show_picture(self._rows.verdicts[pictured[0]] if pictured else None)

    def _show_whose(self, verdicts: list[ImportVerdict], open_places: list[int]) -> None:
        """Shows one suggested patient at a time, always with the name and birth date."""
        offers = [each for place in open_places if (each := self._rows.draft.suggested_patient(place))]
        self._suggested = offers[0] if offers else None
        people = {verdict.identity.patient_id: verdict.identity for verdict in verdicts}
        if self._suggested:
            text = self.tr("Unnamed files: {0:,}. Are they of {1}?").format(
                offers.count(self._suggested), with_id(self._suggested)
            )
        elif len(people) == 1 and "" not in people:
            text = identity_text(*people.values()) or self.tr("No name or birth date is known.")
        else:
            text = ""
        self.whose.setText(text)
        self.whose.setVisible(bool(text))
        self.patient_button.setVisible(self._suggested is not None)

    def _show_question(self, verdicts: list[ImportVerdict]) -> None:
        """Shows one question at a time: a single click must never merge several people."""
        first = next((verdict for verdict in verdicts if verdict.status is Status.CONFLICT), None)
        self._asked = [
            place
            for place, verdict in zip(self._places, verdicts, strict=True)
            if first
            and (verdict.message, verdict.identity.patient_id) == (first.message, first.identity.patient_id)
        ]
        for reply, each in self.reply_buttons.items():
            each.setVisible(first is not None and reply in first.replies)
        if first:
            about = (
                first.candidate.label
                if len(self._asked) == 1
                else self.tr("{0:,} rows").format(len(self._asked))
            )
            self.message.setText(
                self.tr("{0}: {1} Untick it, give another ID, or reply:").format(about, first.message)
            )
        else:
            self.message.setText(verdicts[0].message if len(verdicts) == 1 else "")

    def _verdicts(self) -> list[ImportVerdict]:
        return [self._rows.verdicts[place] for place in self._places]

    def _fill_edits(self) -> None:
        draft = self._rows.draft
        pairs = [(draft.answers[place], draft.candidates[place].reading) for place in self._places]
        ids = {answer.patient_id or stated.identity.patient_id for answer, stated in pairs}
        visits = {stated.when or answer.when for answer, stated in pairs}
        self.patient_id.setText(ids.pop() if len(ids) == 1 else "")
        self.visit.setText(str(visits.pop() or "") if len(visits) == 1 else "")
        restyle(self.visit, "problem", False)

    def _set_patient(self, text: str) -> None:
        self._rows.draft.set_patient(self._places, text.strip())
        self.answered.emit()

    def _set_eye(self, eye: Eye) -> None:
        self._rows.draft.set_eye(self._places, eye)
        self.answered.emit()

    def _set_visit(self, text: str) -> None:
        try:
            when = typed_visit(text)
        except RefusalError:
            when = None  # half typed, perhaps: it is explained once the typing ends
        restyle(self.visit, "problem", False)
        self._rows.draft.set_visit(self._places, when)
        self.answered.emit()

    def _explain_visit(self) -> None:
        try:
            typed_visit(self.visit.text())
        except RefusalError as refusal:
            restyle(self.visit, "problem", True)
            self.message.setText(str(refusal))

    def _accept_patient(self) -> None:
        if self._suggested:
            self._rows.draft.accept_patient(self._places, self._suggested)
        self._fill_edits()
        self.answered.emit()

    def _accept_suggestions(self) -> None:
        self._rows.draft.accept_eyes_and_dates(self._places)
        self._fill_edits()
        self.answered.emit()

    def _reply(self, reply: Reply) -> None:
        self._rows.draft.reply(self._asked, reply)
        self._asked = []
        self.answered.emit()

    def _show_picture(self, verdict: ImportVerdict | None) -> None:
        pictured = verdict and (verdict.candidate, verdict.eye)
        if pictured == self._pictured:
            return
        self._pictured = pictured
        self._session.tasks.cancel(self)
        self._picture.set_plot(None)
        if verdict is None:
            return
        content, eye = verdict.candidate.reading.content, one_eye(verdict.eye)
        panel = Panel(verdict.candidate.label, eye)
        if isinstance(content, History):
            items = ", ".join(f"{CHART_LABELS[key]}: {value}" for key, value in content.chart_items().items())
            self._picture.set_plot(Message(panel, items))
        elif isinstance(content, Therapy):
            self._picture.set_plot(Message(panel, f"{content.kind.label}: {content.name}"))
        elif isinstance(content, Rnfl | StatedGcipl):
            items = ", ".join(f"{name} {um:g} µm" for name, um in content.values_um.items())
            self._picture.set_plot(Message(panel, items))
        elif isinstance(content, Acuity):
            self._picture.set_plot(Message(panel, f"{content.written}\n{content.equivalents}"))
        elif isinstance(content, ScreeningTest):
            panel = Panel(verdict.candidate.label, eye, content.summary)
            unsided = Message(panel, self.tr("Choose the eye to see the answers."))
            self._picture.set_plot(answers_plot(panel, eye, content.seen.tolist()) if eye else unsided)
        elif isinstance(content, ScanFacts):
            self._load(lambda: scan_glimpse(candidate_scan(verdict.candidate), eye), panel)
        elif isinstance(content, PrintoutFacts):
            self._load(
                lambda: PhotographPlot(panel, to_image(first_page(verdict.candidate.path)), None), panel
            )
        elif not isinstance(content, FieldTest):
            self._load(
                lambda: PhotographPlot(panel, to_image(thumbnail(verdict.candidate).pixels), None), panel
            )
        elif content.field and eye:
            self._picture.set_plot(field_plot(content.field, eye, FieldStyle.VORONOI, panel))

    def _load(self, picture: Callable[[], Plot], panel: Panel) -> None:
        self._session.tasks.run(
            picture,
            self._picture.set_plot,
            failed=lambda message: self._picture.set_plot(Message(panel, message, warning=True)),
            owner=self,
            channel=self,
        )
