"""This user's settings, and the way to those that a whole library shares."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QWidget

from vfdesk.ui.language import ENGLISH, installed_languages
from vfdesk.widgets.builders import button, column, label, row
from vfdesk.widgets.preferences import Preferences, Processor
from vfdesk.widgets.style_box import StyleBox
from vfdesk.widgets.theme import Theme


class PreferencesDialog(QDialog):
    def __init__(
        self,
        preferences: Preferences,
        use: Callable[[Preferences], object],
        elsewhere: Mapping[str, Callable[[], object]],
        parent: QWidget,
    ) -> None:
        """`elsewhere` has a button's text for each other dialog of settings, and what opens it."""
        super().__init__(parent)
        self._use = use
        self.setWindowTitle(self.tr("Settings"))
        themes = {
            Theme.SYSTEM: self.tr("As the system"),
            Theme.LIGHT: self.tr("Light"),
            Theme.DARK: self.tr("Dark"),
        }
        languages = {"": self.tr("As the system"), ENGLISH: "English"} | {
            code: f"{QLocale(code).nativeLanguageName()} ({code})".strip() for code in installed_languages()
        }
        processors = {
            Processor.BEST: self.tr("A CUDA GPU if there is one, else the CPU"),
            Processor.CPU: self.tr("The CPU only"),
        }
        self.theme = _options(themes, preferences.theme)
        self.language = _options(languages, preferences.language)
        self.processor = _options(processors, preferences.processor)
        self.field_style = StyleBox()
        self.field_style.set_value(preferences.field_style)
        form = QFormLayout()
        form.addRow(self.tr("&Theme"), self.theme)
        form.addRow(self.tr("&Language"), self.language)
        form.addRow("", label(self.tr("A new language shows when vfdesk next starts."), "muted"))
        form.addRow(self.tr("Show &fields as"), self.field_style)
        form.addRow(self.tr("&Compute on"), self.processor)
        others = [button(text, partial(self._go_on, opens)) for text, opens in elsewhere.items()]
        self.save_button = button(self.tr("&Save"), self._save, primary=True)
        self.save_button.setDefault(True)
        self.setLayout(
            column(
                label(self.tr("For you, on this computer"), "strong"),
                form,
                label(self.tr("For the clinic"), "strong"),
                row(*others, None),
                None,
                row(None, button(self.tr("Cancel"), self.reject), self.save_button),
                spacing=12,
                margin=14,
            )
        )

    def _save(self) -> None:
        self.accept()
        self._use(
            Preferences(
                Theme(self.theme.currentData()),
                self.field_style.value(),
                Processor(self.processor.currentData()),
                self.language.currentData(),
            )
        )

    def _go_on(self, opens: Callable[[], object]) -> None:
        self._save()
        opens()


def _options(texts: Mapping[Any, str], chosen: str) -> QComboBox:
    box = QComboBox()
    for value, text in texts.items():
        box.addItem(text, str(value))
    box.setCurrentIndex(max(box.findData(str(chosen)), 0))
    return box
