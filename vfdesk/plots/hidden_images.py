"""Painting without the patient's images, which may have a name written into them."""

from typing import Any

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from vfdesk.plots.palette import PRINT
from vfdesk.plots.text import draw_paragraph, font, saved

_MARK = "drawn from values"
_BLANK = QColor("#e6e6e6")


def from_values(image: QImage) -> QImage:
    """Marks a map that was computed here, and holds no pixel of a device's."""
    image.setText(_MARK, "yes")
    return image


class WithholdingPainter(QPainter):
    """Leaves out every image that `from_values` has not marked, so no new plot can let one through."""

    def drawImage(self, place: QRectF, image: QImage, *more: Any) -> None:  # type: ignore[override]
        if image.text(_MARK):
            super().drawImage(place, image, *more)
            return
        shown = place.intersected(self.clipBoundingRect()) if self.hasClipping() else place
        with saved(self):
            self.fillRect(place, _BLANK)
            draw_paragraph(self, shown, "Image withheld", font(11), PRINT.muted, centred=True)
