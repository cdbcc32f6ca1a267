"""The choice of a table, such as a cohort table in the place of the library's paired visits."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.widgets.file_dialogs import ask_to_open


class TablePicker(QComboBox):
    changed = Signal()

    def __init__(self, name: str, without: str, choose: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.addItems([without, choose])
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
            ask_to_open(self, self.accessibleName(), self.use_table, [tables], "cohort")
        self.changed.emit()


class CohortPicker(TablePicker):
    def __init__(self) -> None:
        super().__init__(
            self.tr("Cohort"), self.tr("The library's paired visits"), self.tr("A cohort table…")
        )
        self.setMinimumWidth(230)


class LimitsPicker(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Reliability limits"))
        self.addItem(self.tr("False positives up to 15%"))
        self.addItem(self.tr("MLEDL: both rates up to 30%"))
        self.setToolTip(
            self.tr("Other tests stay out. MLEDL also limits false negatives, which drops advanced eyes.")
        )

    @property
    def limits(self) -> ReliabilityLimits:
        return list(ReliabilityLimits)[self.currentIndex()]
