"""The searchable list of patients."""

from functools import partial

from PySide6.QtCore import QModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from vfdesk.library.records import Patient
from vfdesk.plots.text import draw_line, font, saved
from vfdesk.ui.session import Session
from vfdesk.ui.tables import Index, Rows
from vfdesk.ui.theme import tint
from vfdesk.ui.widgets import column, label

_MAX_ROWS = 500


class PatientList(QWidget):
    loaded = Signal()

    def __init__(self, session: Session, footer: QWidget) -> None:
        super().__init__()
        self._session = session
        self.library_is_empty = False
        self.search = QLineEdit(
            placeholderText=self.tr("Find name, ID or birth date"), clearButtonEnabled=True
        )
        self.search.setAcceptDrops(False)  # files dropped here are for the window
        self.search.setAccessibleName(self.tr("Find a patient"))
        self.rows = Rows[Patient]({"": lambda patient: f"{patient.title}, {patient.identity.patient_id}"})
        self.view = QListView(uniformItemSizes=True)
        self.view.setModel(self.rows)
        self.view.setAccessibleName(self.tr("Patients"))
        self.view.setItemDelegate(_TwoLines(session, self.rows, self))
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._count = label(role="muted", wrap=True)
        self.setObjectName("sidebar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setLayout(column(self.search, self.view, self._count, footer, margin=8))

        self.search.textChanged.connect(self._load)
        self.search.returnPressed.connect(self._open_first)
        self.view.selectionModel().selectionChanged.connect(self._open_selected)
        session.library_changed.connect(self._load)
        session.changed.connect(self._follow_session)
        self._load()

    def _load(self) -> None:
        work = partial(self._session.library.patients.search, self.search.text(), _MAX_ROWS + 1)
        self._session.tasks.run(work, self._show, owner=self, channel="search")

    def _show(self, patients: list[Patient]) -> None:
        self.rows.set_items(patients[:_MAX_ROWS])
        searching = bool(self.search.text().strip())
        self.library_is_empty = not patients and not searching
        if len(patients) > _MAX_ROWS:
            self._count.setText(self.tr("The first {0} show. Type to find others.").format(_MAX_ROWS))
        elif searching and not patients:
            self._count.setText(self.tr("Nobody matches. Try fewer letters."))
        else:
            self._count.setText(self.tr("Patients: {0}").format(len(patients)))
        self._follow_session()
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
        work = partial(self._session.library.patients.search, self.search.text(), _MAX_ROWS)
        self._session.tasks.run(work, self._open_match, owner=self, channel="open match")

    def _open_match(self, patients: list[Patient]) -> None:
        exact = [patient for patient in patients if patient.identity.patient_id == self.search.text().strip()]
        if exact or len(patients) == 1:
            self._session.open_patient((exact or patients)[0].key)
        self.view.setFocus()


class _TwoLines(QStyledItemDelegate):
    def __init__(self, session: Session, rows: Rows[Patient], parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._rows = session, rows

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return QSize(120, 44)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        patient, palette = self._rows.items[index.row()], self._session.palette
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
            draw_line(painter, rect.adjusted(8, 4, -4, -20), patient.title, font(13, bold=True), palette.text)
            colour = palette.warning if patient.demonstration else palette.muted
            text = self.tr("Demonstration only") if patient.demonstration else detail
            draw_line(painter, rect.adjusted(8, 21, -4, -4), text, font(11), colour)
