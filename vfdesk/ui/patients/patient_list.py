"""The searchable list of patients."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from vfdesk.library.records import Patient
from vfdesk.library.search import PAGE
from vfdesk.plots.text import draw_line, draw_paragraph, font, paragraph_height, saved
from vfdesk.plots.translation import Verbatim
from vfdesk.ui.patients.order_box import OrderBox
from vfdesk.ui.session import Session
from vfdesk.ui.tables import Index, Rows
from vfdesk.ui.theme import tint
from vfdesk.ui.widgets import column, label

if TYPE_CHECKING:
    from vfdesk.clinic.worklist.standings import Standing


class PatientList(QWidget):
    loaded = Signal()

    def __init__(self, session: Session, footer: QWidget) -> None:
        super().__init__()
        self._session = session
        self.library_is_empty = False
        self._wanted = PAGE  # rows: it doubles whenever the list is scrolled to its end
        self.search = QLineEdit(
            placeholderText=self.tr("Find name, ID or birth date"), clearButtonEnabled=True
        )
        self.search.setAcceptDrops(False)  # files dropped here are for the window
        self.search.setAccessibleName(self.tr("Find a patient"))
        self.order = OrderBox(session)
        self.standings: dict[int, Standing] | None = None  # of the rows as they are shown
        self.rows = Rows[Patient]({"": self._spoken})
        self.view = QListView()
        self.view.setResizeMode(QListView.ResizeMode.Adjust)
        self.view.setModel(self.rows)
        self.view.setAccessibleName(self.tr("Patients"))
        self.view.setItemDelegate(_Entry(session, self))
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._count = label(role="muted", wrap=True)
        self.setObjectName("sidebar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setLayout(column(self.search, self.order, self.view, self._count, footer, margin=8))

        self.search.textChanged.connect(self._search)
        self.view.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.order.ranked.connect(self._load)
        self.search.returnPressed.connect(self._open_first)
        self.view.selectionModel().selectionChanged.connect(self._open_selected)
        session.library_changed.connect(self._load)
        session.changed.connect(self._follow_session)
        self._load()

    def _search(self) -> None:
        self._wanted = PAGE
        self.view.scrollToTop()
        self._load()

    def _scrolled(self, position: int) -> None:
        if 0 < position == self.view.verticalScrollBar().maximum() and len(self.rows.items) == self._wanted:
            self._wanted *= 2
            self._load()

    def _load(self) -> None:
        search = partial(self._session.library.patients.search, self.search.text())
        standings, wanted = self.order.standings, self._wanted

        def work() -> list[Patient]:
            if not standings:
                return search(wanted + 1)
            from vfdesk.clinic.worklist.ranking import ranked

            return ranked(search(), standings)

        self._session.tasks.run(work, partial(self._show, standings), owner=self, channel="search")

    def standing(self, patient: Patient) -> Standing | None:
        return self.standings.get(patient.key) if self.standings else None

    def _spoken(self, patient: Patient) -> str:
        name, standing = f"{patient.title}, {patient.identity.patient_id}", self.standing(patient)
        return "\n".join(filter(None, (name, standing.figure, standing.reason))) if standing else name

    def _show(self, standings: dict[int, Standing] | None, patients: list[Patient]) -> None:
        self.standings = standings
        self.view.setUniformItemSizes(standings is None)
        position = self.view.verticalScrollBar().value()
        self.rows.set_items(patients[: self._wanted])
        searching = bool(self.search.text().strip())
        self.library_is_empty = not patients and not searching
        if not self.order.is_by_name and standings is None:
            self._count.setText(self.tr("Sorting… Until then the list goes by name."))
        elif len(patients) > self._wanted:
            self._count.setText(
                self.tr("The first {0} show. Scroll or type for others.").format(self._wanted)
            )
        elif searching and not patients:
            self._count.setText(self.tr("Nobody matches. Try fewer letters."))
        else:
            self._count.setText(self.tr("Patients: {0}").format(len(patients)))
        self._follow_session()
        if position:
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(position)
        self.loaded.emit()

    def _follow_session(self) -> None:
        keys = [patient.key for patient in self.rows.items]
        key = self._session.patient_key
        self.view.setCurrentIndex(self.rows.index(keys.index(key), 0) if key in keys else QModelIndex())

    def _open_selected(self) -> None:
        for index in self.view.selectionModel().selectedIndexes():
            if (key := self.rows.items[index.row()].key) != self._session.patient_key:
                self._session.open_patient(key)

    def _open_first(self) -> None:
        """Searches afresh: a barcode reader presses Enter before the list has caught up."""
        patients, text = self._session.library.patients, self.search.text().strip()

        def work() -> list[Patient]:
            exact = [patient for patient in patients.with_ids([text]).values() if not patient.removed]
            return exact or patients.search(text, 2)

        self._session.tasks.run(work, self._open_match, owner=self, channel="open match")

    def _open_match(self, patients: list[Patient]) -> None:
        if len(patients) == 1:
            self._session.open_patient(patients[0].key)
        self.view.setFocus()


class _Entry(QStyledItemDelegate):
    def __init__(self, session: Session, parent: PatientList) -> None:
        super().__init__(parent)
        self._session, self._list = session, parent

    def sizeHint(self, _option: QStyleOptionViewItem, index: Index) -> QSize:
        height = 44.0
        if standing := self._list.standing(self._list.rows.items[index.row()]):
            view = self._list.view  # with room for a scroll bar, which these very heights may bring
            width = view.maximumViewportSize().width() - view.verticalScrollBar().sizeHint().width() - 14
            height += 2 + sum(
                paragraph_height(text, typeface, width) for text, typeface in self._lines(standing)
            )
        return QSize(120, round(height))

    def _lines(self, standing: Standing) -> list[tuple[str, QFont]]:
        estimated = not self._list.order.is_by_measurement
        return [(standing.figure, font(12, bold=True, italic=estimated)), (standing.reason, font(10))]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        patient, palette = self._list.rows.items[index.row()], self._session.palette
        identity, rect = patient.identity, QRectF(option.rect).adjusted(1, 1, -1, -1)
        detail = " · ".join(
            str(part)
            for part in (
                f"ID {identity.patient_id}" if identity.name else self.tr("No name"),
                identity.birth_date,
            )
            if part
        )
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(
                palette.accent if option.state & QStyle.StateFlag.State_HasFocus else Qt.PenStyle.NoPen
            )
            painter.setBrush(
                tint(palette) if option.state & QStyle.StateFlag.State_Selected else palette.panel
            )
            painter.drawRoundedRect(rect, 5, 5)
            head = QRectF(rect.x(), rect.y(), rect.width(), 42)
            name = Verbatim(patient.title)
            draw_line(painter, head.adjusted(8, 4, -4, -20), name, font(13, bold=True), palette.text)
            colour = palette.warning if patient.notice else palette.muted
            text = patient.notice or Verbatim(detail)
            draw_line(painter, head.adjusted(8, 21, -4, -4), text, font(11), colour)
            if standing := self._list.standing(patient):
                self._paint_standing(painter, rect.adjusted(8, 39, -4, -2), standing)

    def _paint_standing(self, painter: QPainter, room: QRectF, standing: Standing) -> None:
        palette, measured = self._session.palette, self._list.order.is_by_measurement
        colours = (palette.text if measured else palette.estimate, palette.muted)
        for (text, typeface), colour in zip(self._lines(standing), colours, strict=True):
            room.setTop(room.top() + draw_paragraph(painter, room, text, typeface, colour))
