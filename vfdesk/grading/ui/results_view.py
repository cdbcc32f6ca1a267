"""An unmasked round's results, and its reports."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHeaderView,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QWidget,
)

from vfdesk.exams.grading.masked import Round
from vfdesk.grading.clinic.results import Cases, Results, round_results
from vfdesk.grading.clinic.tables import (
    ResultTable,
    grader_tables,
    method_table,
    model_tables,
    notice_of,
    remarks_table,
)
from vfdesk.grading.reports.package_file import safe_stem
from vfdesk.grading.reports.round_report import write_round_report
from vfdesk.grading.ui.cases_dialog import CasesDialog
from vfdesk.grading.ui.signing_dialog import RoundSigningDialog
from vfdesk.paper.sizes import Paper
from vfdesk.plots.palette import Palette, faded
from vfdesk.widgets.builders import Choice, button, column, container, label, named, open_dialog, row, tooltip
from vfdesk.widgets.file_dialogs import ask_to_save
from vfdesk.widgets.session import Notice, Session


class ResultGrid(QTableWidget):
    """One table of results, as tall as its rows. A click or Enter on a cell opens its cases."""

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
        for row_index, cells in enumerate(table.rows):
            for column_index, cell in enumerate(cells):
                item, typeface = QTableWidgetItem(str(cell.value)), self.font()
                typeface.setBold(cell.strong)
                item.setFont(typeface)
                if cell.shade:
                    item.setBackground(faded(palette.accent, 0.3 * cell.shade))
                if cell.cases:
                    item.setForeground(palette.accent)
                    item.setToolTip(tooltip(self.tr("Open its cases: {0}").format(len(cell.cases))))
                self.setItem(row_index, column_index, item)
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


class ResultsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.results: Results | None = None
        self.whose = named(QComboBox(), self.tr("Whose grades score the models"))
        self.whose.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.whose.currentIndexChanged.connect(self._fill)
        self._notice = label(role="badge")
        self.paper = Choice(self.tr("Paper"), {paper: paper.value for paper in Paper})
        self.identified = QCheckBox(self.tr("&with IDs and comments"))
        self.identified.setChecked(True)
        self.pdf = button(self.tr("&Save PDF…"), partial(self._ask, ".pdf"), primary=True)
        self.workbook = button(self.tr("Save E&xcel…"), partial(self._ask, ".xlsx"))
        self.sign = button(self.tr("S&igned report…"), self._sign)
        self.tabs = named(QTabWidget(), self.tr("Results"))
        self._pages = [QScrollArea(widgetResizable=True) for _ in range(4)]
        titles = (self.tr("&Models"), self.tr("&Graders"), self.tr("Flags a&nd comments"), self.tr("Me&thod"))
        for page, title in zip(self._pages, titles, strict=True):
            page.setAccessibleName(title.replace("&", ""))
            self.tabs.addTab(page, title)
        saving = (self.pdf, self.sign, self.paper, label("  "), self.workbook, self.identified)
        self.setLayout(column(row(self.whose, self._notice, None, *saving), self.tabs))
        session.palette_changed.connect(self._fill)

    def show_round(self, held: Round) -> None:
        if self.results is None or self.results.record.round != held:
            self._show(None)
        library = self._session.library
        self._session.tasks.run(
            lambda: round_results(library.rounds.record(held.key)), self._show, owner=self, channel="results"
        )

    def _show(self, results: Results | None) -> None:
        self.results, chosen = results, self.whose.currentData()
        notice = notice_of(results.record) if results else ""
        self._notice.setText(notice)
        self._notice.setVisible(bool(notice))
        with QSignalBlocker(self.whose):
            self.whose.clear()
            for grader in results.models if results else ():
                text = (
                    self.tr("By the grades of {0}").format(grader)
                    if grader
                    else self.tr("By the final grades")
                )
                self.whose.addItem(text, grader)
            self.whose.setCurrentIndex(max(self.whose.findData(chosen), 0))
        for each in (self.pdf, self.sign, self.workbook):
            each.setEnabled(results is not None)
        self._fill()

    def _fill(self) -> None:
        if (results := self.results) is None:
            for page in self._pages:
                page.setWidget(QWidget())
            return
        remarks = remarks_table(results.record)
        contents = (
            (model_tables(results, self.whose.currentData()), ""),
            (grader_tables(results), self.tr("This round's grades are computed, so it has no graders.")),
            ([remarks] if remarks.rows else [], self.tr("No grader flagged an item or commented on one.")),
            ([method_table(results)], ""),
        )
        for page, (tables, otherwise) in zip(self._pages, contents, strict=True):
            page.setWidget(self._page(tables, otherwise))

    def _page(self, tables: Sequence[ResultTable], otherwise: str) -> QWidget:
        parts = []
        for table in tables:
            grid = ResultGrid(table, self._session.palette)
            grid.opened.connect(self._open_cases)
            parts.append(
                column(label(table.title, "strong"), grid, label(table.note, "muted", True), spacing=3)
            )
        parts = parts or [column(label(otherwise, "muted"))]
        return container(column(*parts, None, spacing=12, margin=8))

    def _open_cases(self, title: str, cases: Cases) -> None:
        if self.results:
            open_dialog(CasesDialog(self._session, self.results, title, cases, self))

    def _sign(self) -> None:
        if self.results:
            options = (self.paper.value(), self.identified.isChecked())
            open_dialog(RoundSigningDialog(self._session, self.results, *options, self))

    def _ask(self, suffix: str) -> None:
        if results := self.results:
            name = safe_stem(results.record.round.name) + suffix
            ask_to_save(
                self, self.tr("Save the round's report"), name, partial(self._write, results), topic="grading"
            )

    def _write(self, results: Results, path: Path) -> None:
        session, options = self._session, (self.paper.value(), self.identified.isChecked())
        saved = Notice(self.tr("Saved {0}").format(path), file=path)
        work = partial(write_round_report, session.library, results, path, *options)
        session.tasks.run(work, lambda _: session.noticed.emit(saved), in_order=True)
