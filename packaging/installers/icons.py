"""The icon, in the forms that Windows and macOS want."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QImageReader

from installers.contents import ROOT

SVG = ROOT / "resources" / "icons" / "vfdesk.svg"
_SIDE_PX = 1024


def write_icon(path: Path) -> Path:
    """Its suffix says which: .ico or .icns."""
    reader = QImageReader(str(SVG))
    reader.setScaledSize(QSize(_SIDE_PX, _SIDE_PX))
    drawn = reader.read().convertToFormat(QImage.Format.Format_RGBA8888)
    Image.frombytes("RGBA", (_SIDE_PX, _SIDE_PX), bytes(drawn.constBits())).save(path)
    return path
