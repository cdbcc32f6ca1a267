"""The preview of an import. Nothing is stored until the user has seen whose it is."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from vfdesk.clinic.importing.candidates import ImportVerdict, Status, Unreadable
from vfdesk.clinic.importing.column_meanings import stored_meanings
from vfdesk.clinic.importing.draft import ImportDraft
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.remarks import Remarks
from vfdesk.clinic.importing.review import review
from vfdesk.clinic.importing.scanning import Findings, scan
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.identity import Eye
from vfdesk.formats.headers import NO_MEANINGS, ColumnMeanings
from vfdesk.importing.ui.answer_panel import AnswerPanel
from vfdesk.importing.ui.columns_dialog import ColumnsDialog
from vfdesk.importing.ui.left_out import LeftOut
from vfdesk.importing.ui.preview_rows import NEEDS_ATTENTION, KeepsColours, PreviewRows
from vfdesk.library.records import time_order
from vfdesk.progress import Progress
from vfdesk.widgets.builders import button, column, container, label, open_dialog, row
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import TaskProgress
from vfdesk.widgets.tables import Rows, RowsView


class ImportDialog(QDialog):
    filed = Signal(list)  # the verdicts, each time the user has imported

    def __init__(self, session: Session, paths: Sequence[Path], parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._filing = session, False
        self._paths, self._remarks, self._meanings = paths, Remarks(), NO_MEANINGS
        self.setWindowTitle(self.tr("Import"))
        self.resize(QSize(1240, 660).boundedTo(self.screen().availableSize() - QSize(40, 60)))
        patient = session.chart.patient if session.chart else None
        self._open_patient = patient.identity if patient and not patient.demonstration else None
        self.rows = PreviewRows(session.palette)
        self.table = RowsView(self.tr("Found in the files"), self.rows, (190, 84, 96, 120, 92, 44, 96))
        self.table.setItemDelegate(KeepsColours(session.palette, self))
        self.panel = AnswerPanel(session, self.rows)
        self.filter = QLineEdit(
            placeholderText=self.tr("Show only an ID, name or file"), clearButtonEnabled=True
        )
        self.filter.setAccessibleName(self.filter.placeholderText())
        self.only_button = button(self.tr("Tick &only the selected"), self._want_only_selected)
        bad_rows = Rows[Unreadable](
            {
                self.tr("Cannot be read"): lambda bad: bad.label,
                self.tr("Why, and what to do"): lambda bad: bad.message,
            }
        )
        self.unreadable = RowsView(self.tr("Files that cannot be read"), bad_rows, (190,))
        self.unreadable.setFixedHeight(136)
        self.unreadable.setWordWrap(True)
        self.unreadable.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 8)
        self.unreadable.hide()
        self.left_out = LeftOut()
        self.columns_button = button(self.tr("Colu&mns…"), self._open_columns)
        self.columns_button.hide()
        self.summary = label(self.tr("Reading…"), wrap=True)
        self.import_button = button(self.tr("&Import"), self._file, primary=True)
        self._close_button = button(self.tr("Cancel"), self.reject)
        tools = row(
            self.filter, self.only_button, button(self.tr("&Tick all"), self._want_all), self.columns_button
        )
        self._body = container(
            row(column(tools, self.table, self.unreadable, self.left_out), self.panel, spacing=14)
        )
        foot = row(TaskProgress(session.tasks), self._close_button, self.import_button)
        foot.insertWidget(0, self.summary, 1)
        self.setLayout(column(self._body, foot, margin=14))

        self.filter.textChanged.connect(self._apply_filter)
        self.table.selectionModel().selectionChanged.connect(lambda: self.panel.select(self.table.selected()))
        self.panel.answered.connect(self._review)
        self.rows.ticked.connect(self._review)
        self._scan()

    def _scan(self) -> None:
        session, paths = self._session, self._paths

        def work(progress: Progress) -> tuple[Findings, ColumnMeanings]:
            meanings = stored_meanings(session.library)
            return scan(
                paths, session.models.get(LibraryEstimator).likely_eye, progress, meanings=meanings
            ), meanings

        self._body.setEnabled(False)
        self.import_button.setEnabled(False)
        session.tasks.run_long(
            self.tr("Reading files"),
            work,
            self._scanned,
            failed=self.summary.setText,
            cancelled=self.reject,
            owner=self,
            channel=self,
        )

    def reject(self) -> None:
        self._session.tasks.cancel(self)
        if not self._filing:  # else it closes when the filing has stopped
            super().reject()

    def _open_columns(self) -> None:
        dialog = ColumnsDialog(self._session, self._remarks, self._meanings, self)
        dialog.accepted.connect(self._scan)
        open_dialog(dialog)

    def _scanned(self, result: tuple[Findings, ColumnMeanings]) -> None:
        found, self._meanings = result
        remarks = self._remarks = found.remarks
        self.left_out.show_sentences(remarks.sentences())
        self.columns_button.setVisible(bool(remarks.unused or remarks.questions or self._meanings.said))
        self.panel.select([])
        self.rows.set_items([])
        self.rows.verdicts = ()
        self.rows.draft = ImportDraft(found.candidates, self._open_patient)
        self.unreadable.rows.set_items(found.unreadable)
        self.unreadable.setVisible(bool(found.unreadable))
        self._review()

    def _review(self) -> None:
        self.import_button.setEnabled(False)  # until it is known what it would do
        work = partial(
            review, self._session.library, self.rows.draft.candidates, list(self.rows.draft.answers)
        )
        self._session.tasks.run_long(
            "", work, self._reviewed, failed=self.summary.setText, owner=self, channel=self
        )

    def _reviewed(self, verdicts: list[ImportVerdict]) -> None:
        first = not self.rows.verdicts
        self.rows.set_verdicts(verdicts)
        self._body.setEnabled(True)
        if first:
            self._apply_filter()
            self.table.setFocus()
        self.panel.refresh()
        counts = Counter(verdict.status for verdict in verdicts)
        patients = {verdict.identity.patient_id for verdict in verdicts if verdict.status is Status.READY}
        parts = (
            (self.tr("Ready: {0:,} (patients: {1:,})"), counts[Status.READY]),
            (self.tr("Need your attention: {0:,}"), sum(counts[status] for status in NEEDS_ATTENTION)),
            (self.tr("Duplicates: {0:,}"), counts[Status.DUPLICATE]),
            (self.tr("Skipped: {0:,}"), counts[Status.SKIPPED]),
            (self.tr("Cannot be read: {0:,}"), len(self.unreadable.rows.items)),
        )
        self.summary.setText(
            "   ·   ".join(text.format(count, len(patients)) for text, count in parts if count)
        )
        self.import_button.setText(self.tr("&Import {0:,}").format(counts[Status.READY]))
        self.import_button.setEnabled(counts[Status.READY] > 0)

    def _apply_filter(self) -> None:
        self.rows.set_items(self.rows.matching(self.filter.text()))
        self.table.selectAll()
        self.panel.select(self.table.selected())

    def _want_all(self) -> None:
        self.rows.draft.want(range(len(self.rows.verdicts)), True)
        self._review()

    def _want_only_selected(self) -> None:
        self.rows.draft.want(range(len(self.rows.verdicts)), False)
        self.rows.draft.want(self.table.selected(), True)
        self._review()

    def _file(self) -> None:
        library, draft = self._session.library, self.rows.draft

        def work(progress: Progress) -> tuple[list[ImportVerdict], int | None]:
            outcomes = list(file_candidates(library, draft.candidates, draft.answers, progress))
            added = [verdict.identity.patient_id for verdict in outcomes if verdict.status is Status.ADDED]
            return outcomes, library.patients.with_id(added[0]).key if added else None

        self._filing = True
        self._body.setEnabled(False)
        self.import_button.setEnabled(False)
        stopped = partial(self._interrupted, self.tr("The import was stopped."))
        self._session.tasks.run_long(
            self.tr("Importing"), work, self._filed, failed=self._interrupted, cancelled=stopped, channel=self
        )

    def _interrupted(self, message: str) -> None:
        self._session.reload()
        self._session.complain(
            self.tr("{0} What was filed stays; import again for the rest.").format(message)
        )
        self.accept()

    def _filed(self, result: tuple[list[ImportVerdict], int | None]) -> None:
        """Stays open while a row needs attention, so that none is lost without a word."""
        outcomes, patient_key = result
        self._filing = False
        self.filed.emit(outcomes)
        added = [verdict for verdict in outcomes if verdict.status is Status.ADDED]
        if patient_key is not None:
            self._session.open_patient(patient_key)
            own = [v for v in added if v.identity.patient_id == added[0].identity.patient_id]
            if visits := [(v.eye, v.when) for v in own if isinstance(v.eye, Eye) and v.when]:
                self._session.select_when_loaded(*max(visits, key=lambda visit: time_order(visit[1])))
        self._session.reload()
        text = self.tr("Imported: {0:,}.").format(len(added))
        if any(verdict.candidate.kind == "printout" for verdict in added):
            text += self.tr(" Open a printout in the Examinations tab, to confirm or type its values.")
        if unreadable := len(self.unreadable.rows.items):
            text += self.tr(" Could not be read: {0:,}.").format(unreadable)
        self._session.tell(" ".join([text, *self._remarks.sentences()[-2:]]))
        left = [place for place, verdict in enumerate(outcomes) if verdict.status in NEEDS_ATTENTION]
        if not left:
            self.accept()
            return
        draft = self.rows.draft
        self.panel.select([])
        self.rows.set_items([])
        self.rows.verdicts = ()
        draft.keep_only(left)
        self.filter.clear()
        self._close_button.setText(self.tr("Close"))
        self._reviewed([outcomes[place] for place in left])
        self.summary.setText(self.tr("{0} These {1:,} were not imported.").format(text, len(left)))
