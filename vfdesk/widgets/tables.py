"""Read-only tables of text, which stay quick with many thousands of rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

from vfdesk.widgets.builders import tooltip

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()


class Rows(QAbstractTableModel, Generic[Item]):
    """`columns` maps each heading to the text that an item has under it."""

    def __init__(self, columns: Mapping[str, Callable[[Item], str]]) -> None:
        super().__init__()
        self._headings, self._texts = list(columns), list(columns.values())
        self.items: Sequence[Item] = ()

    def set_items(self, items: Sequence[Item]) -> None:
        self.beginResetModel()
        self.items = items
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self._headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self._texts[index.column()](self.items[index.row()])
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(text)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section] if wanted else None


class RowsView(QTableView, Generic[Item]):
    """The last column takes the width that `widths` leaves."""

    def __init__(self, name: str, rows: Rows[Item], widths: Sequence[int]) -> None:
        super().__init__()
        self.rows = rows
        rows.setParent(self)
        self.setModel(rows)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setSelectionModel(QItemSelectionModel(rows, self))  # else it asks every selected row to paint
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)

    def selected_places(self) -> list[int]:
        selection = self.selectionModel().selection()  # ranges: listing every cell would take seconds
        spans = (selection.at(i) for i in range(selection.count()))
        return sorted({place for span in spans for place in range(span.top(), span.bottom() + 1)})

    def selected(self) -> list[Item]:
        return [self.rows.items[place] for place in self.selected_places()]
