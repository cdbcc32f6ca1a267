"""Copying a plot as a picture, from its context menu or with Ctrl+C."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QRectF, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QCursor, QImage, QKeyEvent, QKeySequence, QPainter, QPen
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from vfdesk.plots.palette import PRINT, Palette
from vfdesk.plots.text import draw_paragraph, font, paragraph_height
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session

_SCALE = 3  # about 300 dpi


if TYPE_CHECKING:
    _Widget = QWidget
else:
    _Widget = object


class Copyable(_Widget):
    """Mixed into every view of a plot, except in masked grading, where nothing may leave the sitting."""

    _session: Session

    def has_picture(self) -> bool:
        raise NotImplementedError

    def paint_picture(self, painter: QPainter, palette: Palette) -> None:
        """Paints the plot and its frame over the whole widget, without the pointer's or the focus's marks."""
        raise NotImplementedError

    def paint_focus(self, painter: QPainter) -> None:
        """Paints the focus ring inside the frame, since an estimate's frame must stay in view."""
        if self.hasFocus():
            painter.setClipping(False)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._session.palette.accent, 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(3.5, 3.5, -3.5, -3.5), 4, 4)

    def picture(self) -> QImage:
        """The plot in the colours of paper. A made-up patient's notice is written underneath."""
        chart, typeface = self._session.chart, font(11, bold=True)
        notice = chart.patient.notice if chart and self._is_of_patient() else ""
        foot = QRectF(
            4, self.height(), self.width() - 8, paragraph_height(notice, typeface, self.width() - 8)
        )
        image = QImage(QSize(self.width(), round(foot.bottom())) * _SCALE, QImage.Format.Format_RGB32)
        image.fill(PRINT.window)
        with QPainter(image) as painter:
            painter.scale(_SCALE, _SCALE)
            draw_paragraph(painter, foot, notice, typeface, PRINT.warning)
            self.paint_picture(painter, PRINT)
        return image

    def copy(self) -> None:
        """A patient's plot is an export, so it reaches the clipboard only once the audit trail has it."""
        session, deliver = self._session, partial(self._deliver, self.picture())
        if session.chart and self._is_of_patient():
            record = partial(session.library.audit.record_export, session.chart.patient.key, "copied a plot")
            session.tasks.run(record, lambda _: deliver(), owner=self, in_order=True)
        else:
            deliver()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.has_picture():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(QCoreApplication.translate("CopyableView", "&Copy plot"), self.copy)
            menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handles Ctrl+C inside a dialog, which the main window's shortcut does not reach."""
        if event.matches(QKeySequence.StandardKey.Copy) and self.has_picture():
            self.copy()
        else:
            super().keyPressEvent(event)

    def _deliver(self, picture: QImage) -> None:
        QApplication.clipboard().setImage(picture)
        self._session.tell(QCoreApplication.translate("CopyableView", "The plot is on the clipboard."))

    def _is_of_patient(self) -> bool:
        widget: QWidget | None = self
        while widget and not isinstance(widget, PatientTab):
            widget = widget.parentWidget()
        return widget is not None


class CopyableView(Copyable, QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)


def copy_chosen_plot(session: Session) -> None:
    """Copies the plot that has the focus, or else the one under the pointer."""
    pointed = QApplication.widgetAt(QCursor.pos())
    for view in (QApplication.focusWidget(), pointed, pointed and pointed.parentWidget()):
        if isinstance(view, Copyable) and view.has_picture():
            view.copy()
            return
    session.tell(QCoreApplication.translate("CopyableView", "To copy a plot, click it or go to it with Tab."))
