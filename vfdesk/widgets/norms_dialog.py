"""The norms in use, and building the clinic's own."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget
from shiboken6 import isValid

from vfdesk.clinic.norms import (
    CLINIC_SOURCE,
    MAX_NAME_LENGTH,
    adopt_norms,
    keep_norms,
    norms_descriptions,
    norms_in_use,
    remove_norms,
)
from vfdesk.library.documents import ShownSetting
from vfdesk.perimetry.norms import Norms
from vfdesk.perimetry.norms_building import MIN_AGE_SPAN_YEARS, MIN_PEOPLE
from vfdesk.widgets.builders import button, column, label, row, say
from vfdesk.widgets.file_dialogs import ask_to_open
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class NormsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._shown: ShownSetting[list[str]] | None = None
        self.setWindowTitle(self.tr("Norms"))
        self.resize(680, 400)
        rows = Rows[Norms](
            {
                self.tr("Fields"): lambda norms: f"{norms.scale.value} {norms.grid.name}",
                self.tr("Norms"): lambda norms: norms.description,
            }
        )
        self.table = RowsView(self.tr("Norms in use"), rows, [130])
        self.name = QLineEdit(placeholderText=self.tr("A name for the new norms, as reports will show it"))
        self.name.setAccessibleName(self.tr("Name of the new norms"))
        self.name.setMaxLength(MAX_NAME_LENGTH)
        self.build_button = button(self.tr("&Build from a table…"), self._choose_table, primary=True)
        self.remove_button = button(self.tr("&Remove"), self._remove)
        self.outcome = label(wrap=True)
        about = self.tr(
            "The clinic's own norms come from a field table of healthy eyes: one pattern, at least {0} "
            "people, and ages that span {1} years. They then judge fields of that kind, in place of the "
            "shipped norms. An Octopus field keeps the normal values of its perimeter's file."
        ).format(MIN_PEOPLE, MIN_AGE_SPAN_YEARS)
        close = row(self.remove_button, None, button(self.tr("Close"), self.accept))
        build = row(self.name, self.build_button)
        self.setLayout(
            column(self.table, label(about, "muted", wrap=True), build, self.outcome, close, margin=16)
        )
        self.name.textChanged.connect(self._enable)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        session.library_changed.connect(self._load)
        self._enable()
        self._load()

    def build_from(self, table: Path) -> None:
        self._tell("muted", self.tr("Building…"))
        work = partial(adopt_norms, self._session.library, table, self.name.text(), self._shown)
        self._session.change(work, partial(self._tell, ""), failed=partial(self._tell, "warning"))

    def _load(self) -> None:
        self._session.tasks.run(partial(norms_in_use, self._session.library), self._show, owner=self)

    def _show(self, norms: list[Norms]) -> None:
        self._shown = ShownSetting(norms_descriptions(norms))
        self.table.rows.set_items(norms)
        self._enable()

    def _enable(self) -> None:
        self.build_button.setEnabled(bool(self.name.text().strip()))
        self.remove_button.setEnabled([norms.source for norms in self.table.selected()] == [CLINIC_SOURCE])

    def _choose_table(self) -> None:
        kinds = self.tr("Field tables (*.csv *.xlsx)")
        ask_to_open(self, self.tr("A table of healthy eyes' fields"), self.build_from, [kinds])

    def _remove(self) -> None:
        [norms], library = self.table.selected(), self._session.library
        text, undo = (
            self.tr("The norms {0} were removed.").format(norms.name),
            partial(keep_norms, library, norms, self._shown),
        )
        self._session.change(
            partial(remove_norms, library, norms.name, self._shown), lambda _: self._session.tell(text, undo)
        )

    def _tell(self, role: str, text: str) -> None:
        if isValid(self):  # a change finishes even if the dialog has closed
            say(self.outcome, text, role)
