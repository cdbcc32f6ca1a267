"""Light and dark themes, from the same colours as the plots."""

from dataclasses import fields
from enum import StrEnum
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from vfdesk.paths import RESOURCES
from vfdesk.plots.palette import DARK, LIGHT, Palette


class Theme(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


def apply_theme(theme: Theme) -> Palette:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    palette = DARK if theme is Theme.DARK or (theme is Theme.SYSTEM and system_is_dark) else LIGHT
    colours = {field.name: getattr(palette, field.name).name() for field in fields(palette)}
    colours |= {"tint": tint(palette).name(), "faint": _faint(palette).name()}
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    sheet = Template((RESOURCES / "themes" / "window.qss").read_text(encoding="utf-8")).safe_substitute(
        colours
    )
    if application.styleSheet() != sheet:
        application.setStyleSheet("")
        application.setStyle("Fusion")
        application.setPalette(_widget_palette(palette))
        application.setStyleSheet(sheet)
    return palette


def tint(palette: Palette) -> QColor:
    """The background of what is selected."""
    return _mixed(palette.panel, palette.accent, 0.17)


def _faint(palette: Palette) -> QColor:
    return _mixed(palette.window, palette.muted, 0.65)


def _mixed(base: QColor, other: QColor, share: float) -> QColor:
    pairs = ((base.red(), other.red()), (base.green(), other.green()), (base.blue(), other.blue()))
    return QColor(*(round(a + (b - a) * share) for a, b in pairs))


def _widget_palette(palette: Palette) -> QPalette:
    role = QPalette.ColorRole
    result = QPalette(palette.panel, palette.window)
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, palette.text),
        ((role.Base, role.ToolTipBase, role.HighlightedText), palette.panel),
        ((role.AlternateBase,), palette.window),
        ((role.Highlight, role.Accent, role.Link), palette.accent),
        ((role.PlaceholderText,), palette.muted),
    ):
        for each in roles:
            result.setColor(each, colour)
    for each in texts:
        result.setColor(QPalette.ColorGroup.Disabled, each, _faint(palette))
    return result
