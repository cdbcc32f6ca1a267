"""A series' tests, each with a tick that counts it and one that starts the series there."""

from typing import Any

from PySide6.QtCore import Qt, Signal

from vfdesk.exams.series import SeriesRole, SeriesVisit
from vfdesk.widgets.builders import tooltip
from vfdesk.widgets.tables import Index, Rows

COUNTED_COLUMN, BASELINE_COLUMN = 0, 1


class VisitRows(Rows[SeriesVisit]):
    """The tests of a series. A click only asks for a change, and the tick follows once it is saved."""

    count_toggled = Signal(object)
    baseline_toggled = Signal(object)

    def __init__(self, test_heading: str, start_heading: str) -> None:
        super().__init__({test_heading: _title, start_heading: _baseline})

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags if self._ticked(index) is None else flags | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.CheckStateRole and (ticked := self._ticked(index)) is not None:
            return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self._advice(index))
        return super().data(index, role)

    def setData(self, index: Index, _value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        toggled = self.count_toggled if index.column() == COUNTED_COLUMN else self.baseline_toggled
        if role == Qt.ItemDataRole.CheckStateRole:
            toggled.emit(self.items[index.row()])
        return role == Qt.ItemDataRole.CheckStateRole

    def _ticked(self, index: Index) -> bool | None:
        visit = self.items[index.row()]
        if visit.role is SeriesRole.INCOMPLETE:
            return None
        if index.column() == COUNTED_COLUMN:
            return not visit.left_out
        return None if visit.left_out else visit is next((each for each in self.items if each.counted), None)

    def _advice(self, index: Index) -> str:
        visit = self.items[index.row()]
        if index.column() == BASELINE_COLUMN:
            return self.tr("Tick to make this test and the next the baseline")
        flags = ", ".join(visit.analysed.reliability_flags)
        lines = [visit.role.value.capitalize(), visit.reason, visit.analysed.test.strategy, flags]
        act = self.tr("Tick to take it back") if visit.left_out else self.tr("Untick to leave this test out")
        return "\n".join(filter(None, [*lines, act]))


def _baseline(visit: SeriesVisit) -> str:
    return visit.role.value if visit.role is SeriesRole.BASELINE else ""


def _title(visit: SeriesVisit) -> str:
    return f"{visit.when}{'  !' * bool(visit.analysed.reliability_flags)}"
