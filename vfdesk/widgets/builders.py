"""Small builders that keep the window consistent, and users' text plain."""

import html
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QButtonGroup,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from vfdesk.plots.translation import translated

Value = TypeVar("Value")
Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | None  # None is a stretch


class _Warning(QLabel):
    """A label that translates its text, which is mostly a refusal from a lower layer."""

    def setText(self, text: str) -> None:
        super().setText(translated(text))


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A plain-text label. The theme styles the roles: heading, strong, muted, warning, estimate, badge."""
    result = _Warning(text) if role == "warning" else QLabel(text)
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setProperty("role", role)
    result.setWordWrap(wrap)
    return result


def named(widget: Widget, name: str) -> Widget:
    """Gives the widget a name for screen readers."""
    widget.setAccessibleName(name)
    return widget


def tooltip(text: str) -> str:
    """Escapes the text, since tooltips have no plain-text mode."""
    spacing = "pre" if all(len(line) < 100 for line in text.splitlines()) else "pre-wrap"
    return f"<p style='white-space: {spacing}'>{html.escape(text)}</p>" if text else ""


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the theme's style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


def say(line: QLabel, text: str, role: str = "") -> None:
    line.setText(text)
    restyle(line, "role", role)


def button(text: str, clicked: Callable[[], object], primary: bool = False) -> QPushButton:
    result = QPushButton(text)
    result.setAutoDefault(False)
    result.setProperty("role", "primary" if primary else "")
    result.clicked.connect(lambda: clicked())
    return result


def action(parent: QObject, text: str, triggered: Callable[[], object], shortcut: str = "") -> QAction:
    result = QAction(text, parent)
    result.setShortcut(QKeySequence(shortcut))
    if shortcut:  # for a button of the top bar
        keys = result.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        result.setToolTip(f"{result.iconText()} ({keys})")
    result.triggered.connect(lambda: triggered())
    return result


def row(*items: Item, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def _filled(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def container(layout: QLayout, name: str = "") -> QWidget:
    """Wraps a layout in a widget. The theme frames one named "card"."""
    widget = QWidget()
    widget.setObjectName(name)
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    widget.setLayout(layout)
    return widget


def stacked(*pages: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for page in pages:
        stack.addWidget(page)
    return stack


def tab_through(first: QWidget, *others: QWidget) -> None:
    """Makes the Tab key go from `first` through those of the others that take the focus."""
    stops = [
        each
        for each in others
        if each.focusPolicy() & Qt.FocusPolicy.TabFocus and each.window() is first.window()
    ]
    for before, after in pairwise([first, *stops]):
        QWidget.setTabOrder(before, after)


def open_dialog(dialog: QDialog) -> None:
    """Opens a modal dialog without a nested event loop, and deletes it when it closes."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


class EmptyView(QWidget):
    """Says why there is nothing to show, and offers the next step."""

    def __init__(self, heading: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self.heading, self.text = label(heading, "heading"), label(text, "muted", wrap=True)
        for line in (self.heading, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            column(None, self.heading, self.text, row(None, *buttons, None), None, spacing=12, margin=40)
        )

    def say(self, heading: str, text: str) -> None:
        self.heading.setText(heading)
        self.text.setText(text)


class Choice(QWidget, Generic[Value]):
    """A few buttons side by side, of which one is down."""

    chosen = Signal()  # by the user

    def __init__(self, name: str, options: Mapping[Value, str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.buttons: dict[Value, QToolButton] = {}
        self._group = QButtonGroup(self)
        for value, text in options.items():
            option = self.buttons[value] = QToolButton()
            option.setText(text)
            option.setCheckable(True)
            option.setAccessibleName(f"{name}: {text.replace('&', '')}")
            self._group.addButton(option)
        self._group.buttonToggled.connect(self._toggled)  # the arrow keys change the choice without a click
        self.setLayout(row(*self.buttons.values(), spacing=2))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.set_value(next(iter(options)))

    def value(self) -> Value:
        return next(value for value, option in self.buttons.items() if option.isChecked())

    def set_value(self, value: Value) -> None:
        with QSignalBlocker(self):
            self.buttons[value].setChecked(True)

    def _toggled(self, _button: QAbstractButton, down: bool) -> None:
        if down:
            self.chosen.emit()
