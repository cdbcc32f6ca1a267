"""What this user has chosen on this computer, and how the window was laid out. Nothing about a patient."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Self, TypeVar

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QMainWindow, QSplitter

from vfdesk.plots.fields import FieldStyle
from vfdesk.widgets.theme import Theme

Option = TypeVar("Option", bound=StrEnum)


class Processor(StrEnum):
    BEST = "auto"
    CPU = "cpu"


def window_settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "vfdesk", "window")


@dataclass(frozen=True, slots=True)
class Preferences:
    theme: Theme = Theme.SYSTEM
    field_style: FieldStyle = FieldStyle.VORONOI
    processor: Processor = Processor.BEST
    language: str = ""  # a code such as pt_BR; empty for the system's

    @classmethod
    def saved(cls) -> Self:
        """The saved preferences. An invalid value in the file is replaced by its default."""
        settings, usual = window_settings(), cls()

        def option(name: str, default: Option) -> Option:
            return next((each for each in type(default) if each.value == settings.value(name)), default)

        return cls(
            option("theme", usual.theme),
            option("field_style", usual.field_style),
            option("processor", usual.processor),
            str(settings.value("language", "")),
        )

    def save(self) -> None:
        settings = window_settings()
        for name, value in asdict(self).items():
            settings.setValue(name, str(value))


def save_layout(window: QMainWindow, splitter: QSplitter) -> None:
    settings = window_settings()
    settings.setValue("layout/window", window.saveGeometry())
    settings.setValue("layout/splitter", splitter.saveState())


def restore_layout(window: QMainWindow, splitter: QSplitter) -> None:
    """Restores the window and the splitter. Qt itself moves a window back from a screen that has gone."""
    settings = window_settings()
    for name, restore in (("window", window.restoreGeometry), ("splitter", splitter.restoreState)):
        if isinstance(state := settings.value(f"layout/{name}"), QByteArray):
            restore(state)
