"""Both eyes' visits in order, with a mark of its own shape for each kind of examination."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.kinds.table import KINDS, kind_of_exam
from vfdesk.library.records import Chart
from vfdesk.plots.panel import Panel
from vfdesk.plots.text import CENTRE, RIGHT, draw_line, font
from vfdesk.plots.translation import translated
from vfdesk.widgets.session import Session
from vfdesk.widgets.theme import tint

_LANE_Y = {Eye.RIGHT: 15, Eye.LEFT: 33}
_MARGIN = 52
_COLUMN_WIDTHS = (76, 120)


class Timeline(QWidget):
    """Visits are evenly spaced, so that each can be read and clicked; the Progression tab has a true axis."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._first = 0  # the earliest visit in view
        self.setFixedHeight(62)
        self.setMinimumWidth(2 * _MARGIN + 2 * _COLUMN_WIDTHS[0])
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(self.tr("Timeline of visits"))
        legend = ", ".join(
            {f"{kind.mark} {translated(kind.legend)}": None for kind in KINDS.values() if kind.mark}
        )
        self.setToolTip(
            self.tr("{0}; hollow if left out.\nPage Up and Page Down change visit.").format(legend)
        )
        session.changed.connect(self._refresh)
        session.palette_changed.connect(self.update)

    def columns(self) -> dict[VisitTime, QRectF]:
        """The visits in view, which always include the chosen one."""
        chart, when = self._session.chart, self._session.when
        if chart is None or when is None:
            return {}
        visits, room = chart.visits(), self.width() - _MARGIN - 34
        count = min(len(visits), max(1, room // _COLUMN_WIDTHS[0]))
        place = visits.index(when)
        self._first = max(
            0, min(self._first, place - 1, len(visits) - count), min(place + 2, len(visits)) - count
        )
        width = min(room / count, _COLUMN_WIDTHS[1])
        shown = visits[self._first : self._first + count]
        return {
            visit: QRectF(_MARGIN + i * width, 4, width, self.height() - 8) for i, visit in enumerate(shown)
        }

    def _refresh(self) -> None:
        self.setAccessibleDescription(f"{self._session.eye.label}, {self._session.when or ''}")
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        chart, palette, columns = self._session.chart, self._session.palette, self.columns()
        if chart is None or self._session.when is None:
            return
        with QPainter(self) as painter:
            Panel("").paint(painter, QRectF(self.rect()), palette)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(palette.accent if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(tint(palette))
            painter.drawRoundedRect(columns[self._session.when], 5, 5)
            for eye, y in _LANE_Y.items():
                self._paint_lane(painter, chart, eye, y, columns)
            for visit, rect in columns.items():
                chosen = visit == self._session.when
                foot = QRectF(rect.x(), rect.bottom() - 16, rect.width(), 14)
                draw_line(
                    painter,
                    foot,
                    str(visit),
                    font(10, chosen),
                    palette.text if chosen else palette.muted,
                    CENTRE,
                )
            self._paint_hidden_counts(painter, len(chart.visits()) - self._first - len(columns))

    def _paint_lane(
        self, painter: QPainter, chart: Chart, eye: Eye, y: int, columns: dict[VisitTime, QRectF]
    ) -> None:
        palette = self._session.palette
        colour = palette.accent if eye is self._session.eye else palette.muted
        draw_line(painter, QRectF(12, y - 8, 30, 16), eye.value, font(11, bold=True), colour)
        painter.setPen(palette.line)
        painter.drawLine(QPointF(_MARGIN - 10, y), QPointF(self.width() - 12, y))
        for visit, rect in columns.items():
            exams = [exam for exam in chart.examinations if (exam.eye, exam.when) == (eye, visit)][-5:]
            for place, exam in enumerate(exams):
                mark = QRectF(rect.center().x() + 14 * (place - len(exams) / 2) + 2.5, y - 4.5, 9, 9)
                painter.setPen(QPen(colour, 1.4))
                painter.setBrush(palette.panel if exam.left_out else colour)
                shape = kind_of_exam(exam).mark
                if shape == "▲":
                    painter.drawPolygon(
                        [mark.bottomLeft(), QPointF(mark.center().x(), mark.top()), mark.bottomRight()]
                    )
                elif shape == "▬":
                    painter.drawRect(mark.adjusted(0, 3, 0, -3))
                elif shape == "◆":
                    corners = ((0, -5.5), (5, 0), (0, 5.5), (-5, 0))
                    painter.drawPolygon([mark.center() + QPointF(*corner) for corner in corners])
                else:
                    (painter.drawRect if shape == "■" else painter.drawEllipse)(mark)

    def _paint_hidden_counts(self, painter: QPainter, later: int) -> None:
        foot, muted = QRectF(10, self.height() - 20, self.width() - 18, 14), self._session.palette.muted
        if self._first:
            draw_line(painter, foot, f"‹ {self._first}", font(10), muted)
        if later:
            draw_line(painter, foot, f"{later} ›", font(10), muted, RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        eye = next((eye for eye, y in _LANE_Y.items() if abs(at.y() - y) <= 9), None)
        when = next(
            (visit for visit, rect in self.columns().items() if rect.left() <= at.x() < rect.right()), None
        )
        if when or eye:
            self._session.select(eye, when)
        else:
            self._session.step_visit(-1 if at.x() < _MARGIN else 1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._session.step_visit(-round(event.angleDelta().y() / 120))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        steps: dict[int, int] = {
            key.Key_Left: -1,
            key.Key_Right: 1,
            key.Key_Home: -(10**6),
            key.Key_End: 10**6,
        }
        if event.key() in steps:
            self._session.step_visit(steps[event.key()])
        elif event.key() in (key.Key_Up, key.Key_Down):
            self._session.select(Eye.RIGHT if event.key() == key.Key_Up else Eye.LEFT)
        else:
            super().keyPressEvent(event)
