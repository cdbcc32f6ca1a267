"""One table of results, as tall as its rows. A click or Enter on a cell opens its cases."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from vfdesk.grading.clinic.tables import ResultTable
from vfdesk.plots.palette import Palette, faded
from vfdesk.widgets.builders import tooltip


class ResultGrid(QTableWidget):
    opened = Signal(str, object)  # what the cell is, and its cases

    def __init__(self, table: ResultTable, palette: Palette) -> None:
        super().__init__(len(table.rows), len(table.header))
        self.table = table
        self.setAccessibleName(table.title)
        self.setHorizontalHeaderLabels(list(table.header))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        for row, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                item, typeface = QTableWidgetItem(str(cell.value)), self.font()
                typeface.setBold(cell.strong)
                item.setFont(typeface)
                if cell.shade:
                    item.setBackground(faded(palette.accent, 0.3 * cell.shade))
                if cell.cases:
                    item.setForeground(palette.accent)
                    item.setToolTip(tooltip(self.tr("Open its cases: {0}").format(len(cell.cases))))
                self.setItem(row, column, item)
        self.cellClicked.connect(self._open)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resizeRowsToContents()
        self.setFixedHeight(self.horizontalHeader().height() + self.verticalHeader().length() + 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        opens = index.isValid() and self.table.rows[index.row()][index.column()].cases
        self.setCursor(Qt.CursorShape.PointingHandCursor if opens else Qt.CursorShape.ArrowCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentRow() >= 0:
            self._open(self.currentRow(), self.currentColumn())
        else:
            super().keyPressEvent(event)

    def _open(self, row: int, column: int) -> None:
        table = self.table
        if cases := table.rows[row][column].cases:
            self.opened.emit(f"{table.title} · {table.rows[row][0].value} · {table.header[column]}", cases)
