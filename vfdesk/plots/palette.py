"""The colours of the two themes and of paper. No meaning rests on red against green, or on colour alone."""

from dataclasses import dataclass

from PySide6.QtGui import QColor


@dataclass(frozen=True, slots=True)
class Palette:
    window: QColor  # behind the panels
    panel: QColor
    text: QColor
    muted: QColor
    line: QColor
    accent: QColor  # selection and hover
    estimate: QColor  # kept for estimates alone
    warning: QColor


def _palette(colours: str) -> Palette:
    return Palette(*map(QColor, colours.split()))


LIGHT = _palette("#eef1f5 #ffffff #18212b #5a6675 #ccd3dc #0b66c3 #7a3fb8 #9a5200")
DARK = _palette("#15191f #20262e #e7ebf0 #9ba7b5 #3b4552 #62adf7 #c79df5 #f2b35c")
PRINT = _palette("#ffffff #ffffff #000000 #4a4a4a #b4b4b4 #0b4f96 #5e2d91 #7a3e00")


def faded(colour: QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def ink_on(colour: QColor) -> QColor:
    """Black or white, whichever reads better on the colour."""
    luminance = 0.299 * colour.red() + 0.587 * colour.green() + 0.114 * colour.blue()
    return QColor("black" if luminance > 125 else "white")
