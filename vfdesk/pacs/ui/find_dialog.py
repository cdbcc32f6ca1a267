"""Finding a patient in the PACS. What is retrieved goes to the ordinary import preview."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from vfdesk.clinic.typed_dates import typed_date
from vfdesk.importing.ui.import_dialog import ImportDialog
from vfdesk.pacs.clinic.settings import load_settings
from vfdesk.progress import Progress
from vfdesk.widgets.builders import button, column, label, open_dialog, row, say
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import TaskProgress
from vfdesk.widgets.tables import Rows, RowsView

if TYPE_CHECKING:
    from vfdesk.pacs.clinic.finding import Study
    from vfdesk.pacs.clinic.retrieving import Retrieved


class FindDialog(QDialog):
    def __init__(self, session: Session, open_settings: Callable[[], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._open_settings, self._window = session, open_settings, parent
        self.setWindowTitle(self.tr("Find a patient in the PACS"))
        self.resize(1000, 520)
        patient = session.chart.patient if session.chart else None
        self.patient_id = QLineEdit(patient.identity.patient_id if patient and not patient.notice else "")
        self.name = QLineEdit(placeholderText=self.tr("Family, Given"))
        self.born = QLineEdit(placeholderText=self.tr("YYYY-MM-DD"))
        search = row()
        for text, edit in (
            (self.tr("Patient &ID"), self.patient_id),
            (self.tr("&Name"), self.name),
            (self.tr("&Born"), self.born),
        ):
            search.addWidget(caption := label(text))
            caption.setBuddy(edit)
            search.addWidget(edit)
            edit.returnPressed.connect(self._find)
        self.find_button = button(self.tr("&Find"), self._find)
        search.addWidget(self.find_button)
        rows: Rows[Study] = Rows(
            {
                self.tr("Patient ID"): lambda study: study.identity.patient_id,
                self.tr("Issued by"): lambda study: study.identity.issued_by,
                self.tr("Name"): lambda study: study.identity.name,
                self.tr("Born"): lambda study: str(study.identity.birth_date or ""),
                self.tr("Date"): lambda study: str(study.date or ""),
                self.tr("Holds"): lambda study: study.holds,
                self.tr("Description"): lambda study: study.description,
            }
        )
        self.table = RowsView(self.tr("Studies in the PACS"), rows, (110, 120, 200, 100, 100, 170))
        self.message = label(self.tr("Give an ID, how the name begins, or a birth date."), wrap=True)
        self.retrieve_button = button(self.tr("&Retrieve"), self._retrieve, primary=True)
        settings, close = (
            button(self.tr("&Settings…"), self._to_settings),
            button(self.tr("Close"), self.reject),
        )
        foot = row(settings, None, TaskProgress(session.tasks), close, self.retrieve_button)
        self.setLayout(column(search, self.table, self.message, foot, margin=14))
        self.table.selectionModel().selectionChanged.connect(self._refresh)
        self.table.activated.connect(self._retrieve)
        self.finished.connect(lambda: session.tasks.cancel(self))
        self._refresh()

    def _refresh(self) -> None:
        self.retrieve_button.setEnabled(bool(self.table.selected()))

    def _say(self, text: str, problem: bool = False) -> None:
        say(self.message, text, "warning" if problem else "")

    def _start(self, text: str, work: Callable[[Progress], object], done: Callable[..., None]) -> None:
        self._say("")
        failed = partial(self._say, problem=True)
        self._session.tasks.run_long(text, work, done, failed=failed, owner=self, channel=self)

    def _find(self) -> None:
        patient_id, name, born = self.patient_id.text(), self.name.text(), self.born.text()

        def work(progress: Progress) -> "list[Study]":
            from vfdesk.pacs.clinic.finding import find_studies

            return find_studies(load_settings(), patient_id, name, typed_date(born), progress)

        self.table.rows.set_items([])
        self._refresh()
        self._start(self.tr("Searching the PACS"), work, self._found)

    def _found(self, studies: "list[Study]") -> None:
        shown = [study for study in studies if study.may_be_of_eyes]
        self.table.rows.set_items(shown)
        if len({study.identity for study in shown}) == 1:
            self.table.selectAll()
        some = self.tr("Eye studies: {0:,}. Select those to retrieve; you see them before they are imported.")
        text = some.format(len(shown)) if shown else self.tr("No eye study matches. Try less of the name.")
        if others := len(studies) - len(shown):
            text += self.tr(" Other studies, not shown: {0:,}.").format(others)
        self._say(text)
        if shown:
            self.table.setFocus()

    def _retrieve(self) -> None:
        studies = self.table.selected()

        def work(progress: Progress) -> "Retrieved":
            from vfdesk.pacs.clinic.retrieving import retrieve

            return retrieve(load_settings(), studies, progress)

        if studies:
            self._start(self.tr("Retrieving"), work, self._review)

    def _review(self, retrieved: "Retrieved") -> None:
        tasks = self._session.tasks
        self.accept()
        dialog = ImportDialog(self._session, [retrieved.folder], self._window)
        if retrieved.caution and (layout := dialog.layout()):
            layout.addWidget(label(retrieved.caution, "warning", wrap=True))
        dialog.finished.connect(lambda: tasks.run(retrieved.close, in_order=True))
        open_dialog(dialog)

    def _to_settings(self) -> None:
        self.reject()
        self._open_settings()
