"""The choice between the library's paired visits and a cohort table."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from vfdesk.widgets.file_dialogs import ask_to_open


class CohortPicker(QComboBox):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Cohort"))
        self.setMinimumWidth(230)
        self.addItems([self.tr("The library's paired visits"), self.tr("A cohort table…")])
        self.activated.connect(self._choose)

    @property
    def table(self) -> Path | None:
        return Path(name) if (name := self.currentData()) else None

    def use_table(self, path: Path) -> None:
        if self.findData(str(path)) < 0:
            self.insertItem(1, path.name, str(path))
        self.setCurrentIndex(self.findData(str(path)))
        self.changed.emit()

    def _choose(self, place: int) -> None:
        if place == self.count() - 1:
            tables = self.tr("Tables (*.csv *.tsv *.txt *.xlsx)")
            self.setCurrentIndex(0)  # until a table is chosen
            ask_to_open(self, self.tr("Choose a cohort table"), self.use_table, [tables], "cohort")
        self.changed.emit()
