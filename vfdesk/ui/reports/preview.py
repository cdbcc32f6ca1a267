"""A document's sheets, one under the other. Only those in view are painted, and not on the GUI thread."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from vfdesk.paper.pages import Document
from vfdesk.phrases import joined
from vfdesk.plots.palette import PRINT
from vfdesk.plots.text import draw_paragraph, font
from vfdesk.widgets.session import Session

_GAP = 12


class Preview(QAbstractScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.document: Document | None = None
        self._message = ""
        self.pictures: dict[int, QImage] = {}  # an outdated one stays until its successor is there
        self._asked: set[int] = set()
        self.setAccessibleName(self.tr("Preview of the report"))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(48)

    def show_document(self, document: Document) -> None:
        self.document = document
        self._lay_out()

    def show_message(self, message: str) -> None:
        self.document, self._message, self.pictures = None, message, {}
        self._lay_out()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, _event: QPaintEvent) -> None:
        view, palette = QRectF(self.viewport().rect()), self._session.palette
        with QPainter(self.viewport()) as painter:
            painter.fillRect(view, palette.line)
            if self.document is None:
                room = view.adjusted(40, 0, -40, 0)
                draw_paragraph(painter, room, self._message, font(14), palette.text, centred=True)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            top = self.verticalScrollBar().value()
            places = (
                self._place(self.document, i).translated(0, -top) for i in range(len(self.document.pages))
            )
            shown = {index: place for index, place in enumerate(places) if place.intersects(view)}
            for index, place in shown.items():
                painter.fillRect(place, PRINT.window)
                if index in self.pictures:
                    painter.drawImage(place, self.pictures[index])
        self._fetch(self.document, set(shown))

    def _place(self, document: Document, index: int) -> QRectF:
        width = max(self.viewport().width() - 2 * _GAP, 100)
        height = round(width * document.size.height() / document.size.width())
        return QRectF(_GAP, _GAP + index * (height + _GAP), width, height)

    def _lay_out(self) -> None:
        for index in self._asked:
            self._session.tasks.cancel((self, index))
        self._asked = set()
        length = self._place(self.document, len(self.document.pages)).top() if self.document else 0
        self.verticalScrollBar().setRange(0, max(round(length) - self.viewport().height(), 0))
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self.setAccessibleDescription(
            joined("; ", (page.title for page in self.document.pages)) if self.document else self._message
        )
        self.viewport().update()

    def _fetch(self, document: Document, shown: set[int]) -> None:
        for index in self._asked - shown:
            self._session.tasks.cancel((self, index))
        self.pictures = {index: picture for index, picture in self.pictures.items() if index in shown}
        width_px = round(self._place(document, 0).width() * self.devicePixelRatioF())
        for index in shown - self._asked:
            work, done = partial(document.picture, index, width_px), partial(self._painted, index)
            self._session.tasks.run(work, done, owner=self, channel=(self, index), failed=self.show_message)
        self._asked = shown

    def _painted(self, index: int, picture: QImage) -> None:
        self.pictures[index] = picture
        self.viewport().update()
