"""The scale beside the item: each grade's key, definition and example."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QScrollArea

from vfdesk.exams.grading.masked import Protocol
from vfdesk.grading.plots import ExamplePlot
from vfdesk.grading.ui.canvas import Canvas
from vfdesk.plots.palette import Palette
from vfdesk.widgets.builders import button, column, holding, label, row

_EXAMPLE_PX = 88


def key_button(key: str, text: str, clicked: Callable[[], object], checkable: bool = False) -> QPushButton:
    """It never takes the focus, which stays where the keys are read."""
    result = button(f"{key}   {text.replace('&', '&&')}", clicked)
    result.setAccessibleName(f"{text} ({key})")
    result.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    result.setCheckable(checkable)
    return result


class ScaleGuide(QScrollArea):
    def __init__(
        self, protocol: Protocol, palette: Callable[[], Palette], grade: Callable[[int], object]
    ) -> None:
        super().__init__()
        self.buttons, cards = [], []
        for place, each in enumerate(protocol.scale.grades):
            key = key_button(str(place + 1), each.name, partial(grade, place), checkable=True)
            key.setAccessibleDescription(each.definition)
            key.setStyleSheet("text-align: left; font-weight: 600")
            key.setMinimumWidth(80)
            example = Canvas(
                self.tr("Example of {0}").format(each.name), palette, ExamplePlot(each, protocol)
            )
            example.setFixedSize(_EXAMPLE_PX * (1 + protocol.is_paired), _EXAMPLE_PX)
            example.setHidden(not each.sketches and not each.example_db)
            words = column(key, label(each.definition, wrap=True), None, spacing=4)
            cards.append(holding(row(example, words, margin=6), "card"))
            self.buttons.append(key)
        origin = label(f"{protocol.scale.name}: {protocol.scale.origin}", "muted", wrap=True)
        self.setWidget(holding(column(*cards, origin, None, spacing=5)))
        self.setWidgetResizable(True)
        self.setFixedWidth(440)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(self.tr("The scale"))
