"""One row of the patient list."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from vfdesk.exams.alerts import AlertCode
from vfdesk.library.records import Patient
from vfdesk.plots.text import draw_line, draw_paragraph, font, paragraph_height, saved
from vfdesk.plots.translation import Verbatim, translated
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Index
from vfdesk.widgets.theme import tint

if TYPE_CHECKING:
    from vfdesk.ui.patients.patient_list import PatientList

_MOST_ALERTS = 3


class ListEntry(QStyledItemDelegate):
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
            return lines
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
