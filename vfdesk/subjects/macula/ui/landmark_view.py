"""The thickness map, on which the fovea and the disc are moved by mouse or keyboard."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip

from vfdesk.perimetry.macular_grid import MACULAR_GRID
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Plot
from vfdesk.subjects.macula.plots.panels import point_tips
from vfdesk.subjects.macula.plots.thickness import ThicknessPlot
from vfdesk.subjects.macula.results.measurement import AVERAGE_TILT_DEG, Landmarks, Origin, disc_at_tilt_mm
from vfdesk.widgets.builders import Choice, tooltip
from vfdesk.widgets.plot_view import ARROWS, PlotView
from vfdesk.widgets.session import Session

_STEP_MM, _LONG_STEP_MM = 0.02, 0.2
_GRIPS_MM = {"fovea": 0.45, "disc": 0.9}
_SETTLING_MS = 600  # a run of key presses is one change


class LandmarkView(PlotView):
    placed = Signal(Landmarks)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.map: ThicknessPlot | None = None
        self.landmarks: Landmarks | None = None
        self.moving = Choice(self.tr("Arrow keys move"), {"fovea": self.tr("Fovea"), "disc": self.tr("Disc")})
        self.moving.setToolTip(
            self.tr("Drag either on the map, or press the arrow keys there. Space swaps them.")
        )
        self._grip_mm: complex | None = None  # from the pointer to what it drags
        self._is_moved = False
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self.commit)

    def set_plot(self, plot: Plot | None) -> None:
        """The marks are painted here, over a picture without them, so that they can follow the pointer."""
        self.map = plot if isinstance(plot, ThicknessPlot) else None
        self._settling.stop()
        self._grip_mm, self._is_moved = None, False
        self.landmarks = _starting_landmarks(self.map) if self.map else None
        super().set_plot(replace(self.map, findings=None) if self.map else plot)
        self.setAccessibleDescription(self.tr("The arrow keys move the fovea or the disc. Space swaps them."))

    @property
    def is_busy(self) -> bool:
        return self._is_moved

    def commit(self) -> None:
        self._settling.stop()
        if self._is_moved:
            self._is_moved = False
            self.placed.emit(self.landmarks)

    def paint_picture(self, painter: QPainter, palette: Palette) -> None:
        if self.map:  # with its marks
            self.map.paint(painter, QRectF(self.rect()), palette)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.map and self.landmarks:
            point = self._session.hovered
            marked = point.index_on(MACULAR_GRID) if point and point.eye is self.landmarks.eye else None
            with QPainter(self) as painter:
                self.map.paint_marks(painter, QRectF(self.rect()), self.landmarks, marked)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            self.map
            and event.button() is Qt.MouseButton.LeftButton
            and (name := self._gripped(event.position()))
        ):
            self.moving.set_value(name)
            self._grip_mm = self._position_mm(name) - self.map.position_mm(
                QRectF(self.rect()), event.position()
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.map is None:
            return
        rect, at = QRectF(self.rect()), event.position()
        if self._grip_mm is not None:
            self._move(self.map.position_mm(rect, at) + self._grip_mm)
            return
        self.setCursor(Qt.CursorShape.SizeAllCursor if self._gripped(at) else Qt.CursorShape.ArrowCursor)
        index, findings = self.map.point_at(rect, at), self.map.findings
        point = None if index is None else FieldPoint(self.map.macula.eye, MACULAR_GRID, index)
        self._session.hover(point)
        text = f"{point.label}\n{point_tips(findings)[point.index]}" if point and findings else ""
        QToolTip.showText(self.mapToGlobal(at.toPoint()), tooltip(text), self)

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self._grip_mm = None
        self.commit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.map and event.key() == Qt.Key.Key_Space:
            self.moving.set_value("disc" if self.moving.value() == "fovea" else "fovea")
        elif self.map and event.key() in ARROWS:
            right, up = ARROWS[event.key()]
            step_mm = _LONG_STEP_MM if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _STEP_MM
            self._move(self._position_mm(self.moving.value()) + step_mm * complex(right, -up))
            self._settling.start()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.commit()
        super().focusOutEvent(event)

    def _position_mm(self, name: str) -> complex:
        assert self.landmarks
        return self.landmarks.fovea_mm if name == "fovea" else self.landmarks.disc_mm

    def _gripped(self, at: QPointF) -> str | None:
        assert self.map
        mm = self.map.position_mm(QRectF(self.rect()), at)
        return next(
            (name for name, grip in _GRIPS_MM.items() if abs(mm - self._position_mm(name)) <= grip), None
        )

    def _move(self, to_mm: complex) -> None:
        assert self.landmarks and self.map
        rect = QRectF(self.rect())
        to_mm = self.map.position_mm(rect, self.map.at(rect, to_mm))
        if self.moving.value() == "fovea":
            self.landmarks = replace(self.landmarks, fovea_mm=to_mm, fovea_origin=Origin.PLACED)
        else:
            self.landmarks = replace(self.landmarks, disc_mm=to_mm, disc_origin=Origin.PLACED)
        self._is_moved = True
        self.update()


def _starting_landmarks(plot: ThicknessPlot) -> Landmarks:
    """The landmarks that were found. Without any, they start in the usual places, ready to be dragged."""
    if plot.findings:
        return plot.findings.landmarks
    eye, middle_mm = plot.macula.eye, sum(plot.macula.gcipl.corners_mm) / 2
    disc_mm = disc_at_tilt_mm(eye, middle_mm, AVERAGE_TILT_DEG)
    return Landmarks(eye, middle_mm, disc_mm, Origin.ASSUMED, Origin.ASSUMED)
