"""A PDF's pages, one at a time."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from vfdesk.exams.printout import Printout
from vfdesk.formats.pdf.pages import page_pixels
from vfdesk.plots.panel import Panel
from vfdesk.plots.photograph import to_image
from vfdesk.widgets.builders import button, column, named, row
from vfdesk.widgets.image_view import ImageView
from vfdesk.widgets.plot_view import ARROWS
from vfdesk.widgets.session import Session

_SIDE_PX = 2800  # 240 dots an inch on A4
_SHARES = (0.18, 0.25, 0.35, 0.5, 0.7)
_PAN_PX = 60


def _in_sizes(pdf: bytes, number: int) -> list[QImage]:
    """The page, from small to large."""
    whole = to_image(page_pixels(pdf, number, _SIDE_PX))
    smooth = Qt.TransformationMode.SmoothTransformation
    return [whole.scaledToWidth(max(1, round(whole.width() * share)), smooth) for share in _SHARES] + [whole]


class _PageImage(ImageView):
    """Shows the size nearest to the screen's, since shrinking a large picture could drop a minus sign."""

    sizes: Sequence[QImage] = ()

    def show_sizes(self, sizes: Sequence[QImage]) -> None:
        self.sizes = sizes
        self.show_image(sizes[-1] if sizes else None)
        if sizes:
            self.set_home(QRectF(0, 0, 1, sizes[-1].height() / sizes[-1].width()))

    def _show(self, zoom: float, centre: QPointF) -> None:
        super()._show(zoom, centre)
        if self.sizes:
            width_px = self.image_rect().width() * self.devicePixelRatio()
            image = next((each for each in self.sizes if each.width() >= width_px), self.sizes[-1])
            if image is not self.image:
                self.show_image(image)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.image and event.key() in ARROWS:
            across, up = ARROWS[event.key()]
            self.pan(QPointF(across, -up) * _PAN_PX)
        else:
            super().keyPressEvent(event)


class PageView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.number = session, 0
        self._printout: Printout | None = None
        self.view = _PageImage(session)
        self.view.setAccessibleDescription(self.tr("The wheel or + and − zoom. Dragging or the arrows pan."))
        self.previous = button(self.tr("Previous page"), lambda: self.turn_to(self.number - 1))
        self.next = button(self.tr("Next page"), lambda: self.turn_to(self.number + 1))
        self.zoom_out = named(button("−", partial(self._zoom, 1 / 1.5)), self.tr("Zoom out"))
        self.zoom_in = named(button("+", partial(self._zoom, 1.5)), self.tr("Zoom in"))
        keys = {self.previous: "PgUp", self.next: "PgDown", self.zoom_out: "Ctrl+-", self.zoom_in: "Ctrl++"}
        for each, key in keys.items():
            each.setShortcut(QKeySequence(key))
            each.setToolTip(each.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        self.setLayout(column(self.view, row(self.previous, self.next, None, self.zoom_out, self.zoom_in)))
        self.say(self.tr("Reading…"))

    def say(self, text: str) -> None:
        self.view.message = text
        self.view.show_sizes(())

    def show_printout(self, printout: Printout) -> None:
        self._printout = printout
        self.turn_to(1)

    def turn_to(self, number: int) -> None:
        if self._printout is None or number == self.number:
            return
        pdf, count, self.number = self._printout.pdf, self._printout.facts.page_count, number
        self.previous.setEnabled(number > 1)
        self.next.setEnabled(number < count)
        self.view.set_panel(Panel(self.tr("Page {0} of {1}").format(number, count)))
        self.say(self.tr("Reading…"))
        self._session.tasks.run(
            partial(_in_sizes, pdf, number),
            self.view.show_sizes,
            failed=self.say,
            owner=self,
            channel=self,
        )

    def _zoom(self, factor: float) -> None:
        self.view.look(self.view.zoom * factor, self.view.centre)
