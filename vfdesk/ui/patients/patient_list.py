"""The searchable list of patients, and the painting of its rows."""

from __future__ import annotations

import datetime as dt
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QLineEdit, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from vfdesk.clinic.typed_dates import with_iso_dates
from vfdesk.exams.alerts import AlertCode
from vfdesk.follow_up.clinic.worklist.attention import Attention, Listed, listed_patients, with_attention
from vfdesk.follow_up.clinic.worklist.filters import Filter
from vfdesk.library.library import Library
from vfdesk.library.records import Patient
from vfdesk.library.search import PAGE
from vfdesk.plots.text import draw_line, draw_paragraph, font, paragraph_height, saved
from vfdesk.plots.translation import Verbatim, translated
from vfdesk.ui.patients.attention_watch import AttentionWatch
from vfdesk.ui.patients.order_box import OrderBox
from vfdesk.widgets.builders import Choice, column, label, tooltip
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Index, Rows
from vfdesk.widgets.theme import tint

if TYPE_CHECKING:
    from vfdesk.follow_up.clinic.worklist.standings import Standing

_MOST_ALERTS = 3


class ListEntry(QStyledItemDelegate):
    """Paints one row: the patient, their figure in the chosen order, and their alerts."""

    def __init__(self, session: Session, parent: PatientList) -> None:
        super().__init__(parent)
        self._session, self._list = session, parent

    def sizeHint(self, _option: QStyleOptionViewItem, index: Index) -> QSize:
        height = 44.0
        if lines := self._lines(self._list.rows.items[index.row()]):
            view = self._list.view  # with room for a scroll bar, which these very heights may bring
            width = view.maximumViewportSize().width() - view.verticalScrollBar().sizeHint().width() - 14
            height += 2 + sum(paragraph_height(text, typeface, width) for text, typeface, _ in lines)
        return QSize(120, round(height))

    def _lines(self, patient: Patient) -> list[tuple[str, QFont, QColor]]:
        palette, lines = self._session.palette, []
        if standing := self._list.standing(patient):
            measured = self._list.order.is_by_measurement
            colour = palette.text if measured else palette.estimate
            lines.append((standing.figure, font(12, bold=True, italic=not measured), colour))
            lines.append((standing.reason, font(10), palette.muted))
        if (attention := self._list.attention(patient)) is None:
            return [*lines, (self.tr("Alerts not known yet"), font(10), palette.muted)]
        if attention.problem:
            lines.append((self.tr("Alerts unknown: open the patient"), font(11, bold=True), palette.warning))
        eyes_by_code: dict[AlertCode, list[str]] = {}
        for each in attention.unseen:
            eyes_by_code.setdefault(each.alert.code, []).append(each.eye_text)
        for code, eyes in list(eyes_by_code.items())[:_MOST_ALERTS]:
            text = f"{'▲' if code.is_urgent else '•'} {translated(code.label)} {', '.join(eyes)}"
            lines.append(
                (text, font(11, bold=code.is_urgent), palette.warning if code.is_urgent else palette.text)
            )
        more = sum(map(len, list(eyes_by_code.values())[_MOST_ALERTS:]))
        seen = len(attention.alerts) - len(attention.unseen)
        rest = [self.tr("{0} more").format(more)] * bool(more)
        rest += [self.tr("Alerts seen: {0}").format(seen)] * bool(seen)
        return [*lines, (" · ".join(rest), font(10), palette.muted)] if rest else lines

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
            room = rect.adjusted(8, 39, -4, -2)
            for line, typeface, ink in self._lines(patient):
                room.setTop(room.top() + draw_paragraph(painter, room, line, typeface, ink))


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
        self.filter = self._filters()
        self.watch = AttentionWatch(session, self)
        self._attention: dict[int, Attention | None] = {}
        self.standings: dict[int, Standing] | None = None  # of the rows as they are shown
        self.rows = Rows[Patient]({"": self._spoken})
        self.view = QListView()
        self.view.setResizeMode(QListView.ResizeMode.Adjust)
        self.view.setModel(self.rows)
        self.view.setAccessibleName(self.tr("Patients"))
        self.view.setItemDelegate(ListEntry(session, self))
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._count = label(role="muted", wrap=True)
        self.setObjectName("sidebar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setLayout(column(self.search, self.order, self.filter, self.view, self._count, footer, margin=8))

        self.search.textChanged.connect(self._search)
        self.view.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.order.ranked.connect(self._load)
        self.search.returnPressed.connect(self._open_first)
        self.view.selectionModel().selectionChanged.connect(self._open_selected)
        session.changed.connect(self._follow_session)
        self.filter.chosen.connect(self._search)
        self.watch.changed.connect(self._load)
        self.watch.outdated.connect(self.order.rank)
        self.loaded.connect(self.watch.catch_up, Qt.ConnectionType.SingleShotConnection)
        self._load()

    def _filters(self) -> Choice[Filter]:
        texts = {
            Filter.ALL: (self.tr("All"), self.tr("Every patient.")),
            Filter.TODAY: (self.tr("Today"), self.tr("Examined today, or an examination was filed today.")),
            Filter.ALERTS: (self.tr("Alerts"), self.tr("With an alert that nobody has marked as seen.")),
            Filter.OVERDUE: (self.tr("Overdue"), self.tr("The review is overdue.")),
        }
        choice = Choice(self.tr("Show"), {each: name for each, (name, _) in texts.items()})
        for each, (_, meaning) in texts.items():
            choice.buttons[each].setToolTip(tooltip(meaning))
            choice.buttons[each].setProperty("compact", True)
        return choice

    def _search(self) -> None:
        self._wanted = PAGE
        self.view.scrollToTop()
        self._load()

    def _scrolled(self, position: int) -> None:
        if 0 < position == self.view.verticalScrollBar().maximum() and len(self.rows.items) == self._wanted:
            self._wanted *= 2
            self._load()

    def _load(self) -> None:
        library, text, only = self._session.library, self.search.text(), self.filter.value()
        if text.strip().casefold() in ("today", self.tr("today")):
            text, only = "", Filter.TODAY
        standings, wanted, by_urgency = self.order.standings, self._wanted, self.order.is_by_urgency

        def work() -> Listed:
            today, limit = dt.date.today(), None if standings else wanted + 1
            if text.strip():  # whoever is looked for by name is found, whatever the filter
                patients = _found(library, text, limit)
                found = with_attention(library, today, patients, by_urgency and len(patients) <= wanted)
            else:
                found = listed_patients(library, today, only, by_urgency, limit)
            if standings:
                from vfdesk.follow_up.clinic.worklist.standings import most_urgent_first

                found.sort(key=lambda pair: most_urgent_first(standings.get(pair[0].key)))
            return found

        self._session.tasks.run(work, partial(self._show, standings), owner=self, channel="search")

    def standing(self, patient: Patient) -> Standing | None:
        return self.standings.get(patient.key) if self.standings else None

    def attention(self, patient: Patient) -> Attention | None:
        return self._attention.get(patient.key)

    def _spoken(self, patient: Patient) -> str:
        lines = [f"{patient.title}, {patient.identity.patient_id}"]
        if standing := self.standing(patient):
            lines += [standing.figure, standing.reason]
        if attention := self.attention(patient):
            lines += [attention.problem, *(each.sentence for each in attention.unseen)]
        else:
            lines.append(self.tr("Alerts not known yet"))
        return "\n".join(filter(None, lines))

    def _show(self, standings: dict[int, Standing] | None, found: Listed) -> None:
        self.standings, patients = standings, [patient for patient, _ in found]
        self._attention = {patient.key: attention for patient, attention in found[: self._wanted]}
        position = self.view.verticalScrollBar().value()
        self.rows.set_items(patients[: self._wanted])
        searching, filtered = bool(self.search.text().strip()), self.filter.value() is not Filter.ALL
        self.library_is_empty = not patients and not searching and not filtered
        self._count.setText(self._count_text(len(patients), searching, filtered))
        self._follow_session()
        if position:
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(position)
        self.loaded.emit()

    def _count_text(self, patients: int, searching: bool, filtered: bool) -> str:
        if self.order.is_by_figure and self.standings is None:
            return self.tr("Sorting… Until then the list goes by name.")
        if self.watch.patients_left and not searching:
            return self.tr("Patients whose alerts are not known yet: {0}").format(self.watch.patients_left)
        if patients > self._wanted:
            return self.tr("The first {0} show. Scroll or type for others.").format(self._wanted)
        if searching and not patients:
            return self.tr("Nobody matches. Try fewer letters.")
        if filtered and not patients:
            return self.tr("Nobody passes this filter. Choose All for the others.")
        return self.tr("Patients: {0}").format(patients)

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
            return exact or _found(self._session.library, text, 2)

        self._session.tasks.run(work, self._open_match, owner=self, channel="open match")

    def _open_match(self, patients: list[Patient]) -> None:
        if len(patients) == 1:
            self._session.open_patient(patients[0].key)
        self.view.setFocus()


def _found(library: Library, text: str, limit: int | None = None) -> list[Patient]:
    """Searches for the text as typed, and only then as a date, since an ID can look like a date."""
    found = library.patients.search(text, limit)
    return (
        found
        if found or with_iso_dates(text) == text
        else library.patients.search(with_iso_dates(text), limit)
    )
