"""Grading from the keyboard: the item, and the scale beside it.

The view is given only a `Sitting`, so it holds nothing that could unmask an item.
"""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractSlider,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from vfdesk.exams.grading.masked import UNGRADABLE, Answer, Guess, Protocol
from vfdesk.exams.grading.scales import MAX_TEXT_LENGTH
from vfdesk.grading.clinic.sitting import Sitting, SittingState
from vfdesk.grading.plots import ExamplePlot, picture_plot
from vfdesk.plots.palette import Palette
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.widgets.builders import button, column, container, label, named, row
from vfdesk.widgets.tasks import Tasks


class Canvas(QWidget):
    """Shows a plot and nothing more: no tooltip, no hover, and no need of a library."""

    def __init__(self, name: str, palette: Callable[[], Palette], plot: Plot | None = None) -> None:
        super().__init__()
        self._palette, self.plot = palette, plot
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_plot(self, plot: Plot | None) -> None:
        self.plot = plot
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.plot:
            with QPainter(self) as painter:
                self.plot.paint(painter, QRectF(self.rect()), self._palette())


_EXAMPLE_PX = 88


def key_button(key: str, text: str, clicked: Callable[[], object], checkable: bool = False) -> QPushButton:
    """A button for a key. It never takes the focus, which must stay on the view that reads the keys."""
    result = button(f"{key}   {text.replace('&', '&&')}", clicked)
    result.setAccessibleName(f"{text} ({key})")
    result.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    result.setCheckable(checkable)
    return result


class ScaleGuide(QScrollArea):
    """The scale beside the item: each grade's key, definition and example."""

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
            cards.append(container(row(example, words, margin=6), "card"))
            self.buttons.append(key)
        origin = label(f"{protocol.scale.name}: {protocol.scale.origin}", "muted", wrap=True)
        self.setWidget(container(column(*cards, origin, None, spacing=5)))
        self.setWidgetResizable(True)
        self.setFixedWidth(440)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(self.tr("The scale"))


_COMMANDS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


class SittingView(QWidget):
    left = Signal()

    def __init__(
        self, sitting: Sitting, tasks: Tasks, palette: Callable[[], Palette], farewell: str = ""
    ) -> None:
        super().__init__()
        self._sitting, self._tasks, self._farewell = sitting, tasks, farewell
        self._protocol = protocol = sitting.assignment.protocol
        self._moving = False
        self.showing = sitting.showing()
        self.canvas = Canvas(self.tr("The item to grade"), palette)
        self.guide = ScaleGuide(protocol, palette, lambda grade: self._do(partial(sitting.grade, grade)))
        self.place, self.count = label(role="heading"), label(role="muted")
        self.problem = label(role="warning", wrap=True)
        self.progress = named(QProgressBar(textVisible=False), self.tr("Items graded"))
        self.progress.setFixedSize(200, 10)
        self.comment = named(QLineEdit(maxLength=MAX_TEXT_LENGTH), self.tr("Comment"))
        self.comment.setPlaceholderText(self.tr("C   Comment, then Enter"))
        self.comment.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.comment.editingFinished.connect(self.save_comment)
        self.opinions = named(QPlainTextEdit(readOnly=True), self.tr("The graders' answers"))
        self.opinions.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.opinions.setFixedHeight(6 * self.fontMetrics().lineSpacing())
        self._make_buttons()
        whose = label(f"{sitting.assignment.round_name} · {sitting.assignment.grader}", "muted")
        whose.setMinimumWidth(1)
        top = row(
            self.place,
            label(protocol.scale.question),
            None,
            whose,
            self.progress,
            self.count,
            self._leave,
            spacing=14,
        )
        guesses = [label(self.tr("Guess, before the grade:"), "muted"), *self._guesses.values()]
        keys = row(
            *(guesses if protocol.asks_guess else ()), None, self._flag, self._review, self._skip, self._undo
        )
        work, scale = (
            column(self.canvas, self.opinions, keys, self.comment),
            column(self.guide, self.ungradable),
        )
        self.setLayout(column(top, self.problem, row(work, scale, spacing=10), margin=10))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(self.tr("Grading"))
        self._show(True, self.showing)

    def _make_buttons(self) -> None:
        sitting, paired = self._sitting, self._protocol.is_paired
        guesses = {
            Guess.MEASURED: ("A", self.tr("A is measured")) if paired else ("M", self.tr("Measured")),
            Guess.ESTIMATED: ("B", self.tr("B is measured")) if paired else ("E", self.tr("Estimated")),
        }
        self._guesses = {
            guess: key_button(key, text, partial(self._do, partial(sitting.guess, guess), False), True)
            for guess, (key, text) in guesses.items()
        }
        self._flag = key_button("F", self.tr("Flag"), partial(self._do, sitting.flag, False), True)
        self._review = key_button("R", self.tr("Review flags"), partial(self._do, sitting.review))
        self._skip = key_button("S", self.tr("Skip"), partial(self._do, sitting.skip))
        self._undo = key_button("U", self.tr("Undo"), partial(self._do, sitting.undo))
        ungradable = partial(self._do, partial(sitting.grade, UNGRADABLE))
        self.ungradable = key_button("0", self.tr("Ungradable"), ungradable, True)
        self.ungradable.setFixedWidth(self.guide.width())
        self._leave = key_button(self.tr("Esc"), self.tr("Stop for now"), self._stop)
        self._keys = {"F": self._flag, "R": self._review, "S": self._skip, "U": self._undo, "\b": self._undo}
        self._keys |= {str(number): key for number, key in enumerate([self.ungradable, *self.guide.buttons])}
        if self._protocol.asks_guess:
            self._keys |= {key: self._guesses[guess] for guess, (key, _) in guesses.items()}

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        # By the key's code where the layout types another script, and by its text where digits need Shift.
        names = (event.text().upper(), chr(key.value) if key.value < 128 else "")
        if event.isAutoRepeat() or event.modifiers() & _COMMANDS:  # a held key must not grade unseen items
            return
        if self.focusWidget() is self.comment:
            if key == Qt.Key.Key_Escape:
                self.comment.setText(self.showing.answer.comment)
            if key in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self.setFocus()
        elif key == Qt.Key.Key_Escape:
            self._stop()
        elif key in (Qt.Key.Key_PageDown, Qt.Key.Key_PageUp):
            steps = QAbstractSlider.SliderAction
            step = steps.SliderPageStepAdd if key == Qt.Key.Key_PageDown else steps.SliderPageStepSub
            for long in (self.guide, self.opinions):
                long.verticalScrollBar().triggerAction(step)
        elif "C" in names:
            self.comment.setFocus()
        elif pressed := next(filter(None, map(self._keys.get, names)), None):
            pressed.click()

    def save_comment(self) -> None:
        if self.comment.isModified() and not self._moving:
            self.comment.setModified(False)
            self._do(partial(self._sitting.comment, self.comment.text()), moves=False)

    def _stop(self) -> None:
        self.save_comment()
        self.left.emit()

    def _do(self, step: Callable[[], SittingState], moves: bool = True) -> None:
        """Runs a step.

        A key pressed before the next item shows was not meant for that item, and is dropped.
        """
        self.save_comment()
        self.setFocus()
        if self._moving:
            self._show_answer()
            return
        self._moving = moves
        shown, failed = partial(self._show, moves), partial(self._failed, moves)
        self._tasks.run(step, shown, failed=failed, owner=self, in_order=True)

    def _failed(self, moves: bool, message: str) -> None:
        self._moving &= not moves
        self._show_answer()
        self.problem.setText(self.tr("Not saved. {0}").format(message))
        self.problem.show()

    def _show(self, moved: bool, showing: SittingState) -> None:
        self.showing, picture = showing, showing.picture
        if moved or not self._moving:
            self.problem.hide()
        if moved:
            self._moving = False
            self.comment.setText(showing.answer.comment)
            self.opinions.setPlainText("\n".join(map(self._opinion, showing.opinions)))
            self.opinions.setVisible(bool(showing.opinions))
            thanks = self.tr("Every answer is saved. {0}").format(self._farewell)
            finished = Message(Panel(self.tr("Finished")), thanks)
            self.canvas.set_plot(picture_plot(picture, self._protocol) if picture else finished)
            self.place.setText(
                self.tr("Item {0}").format(showing.number) if picture else self.tr("All graded")
            )
            self.canvas.setAccessibleDescription(self.place.text())
        self.progress.setRange(0, max(showing.total, 1))
        self.progress.setValue(showing.done)
        count = self.tr("{0} of {1} graded, {2} flagged")
        self.count.setText(count.format(showing.done, showing.total, showing.flagged))
        answers = (*self.guide.buttons, self.ungradable, *self._guesses.values())
        for widget in (*answers, self._flag, self._skip, self.comment):
            widget.setEnabled(picture is not None)
        self._undo.setEnabled(showing.can_undo)
        self._review.setEnabled(showing.flagged > 0)
        self._show_answer()

    def _opinion(self, answer: Answer) -> str:
        grade = dict(enumerate(self._protocol.scale.names)).get(answer.grade or 0, self.tr("Ungradable"))
        said = self.tr("A grader: {0}").format(grade)
        return " · ".join(filter(None, (said, self.tr("flagged") * answer.flagged, answer.comment)))

    def _show_answer(self) -> None:
        answer = self.showing.answer
        self.ungradable.setChecked(answer.grade == UNGRADABLE)
        for grade, key in enumerate(self.guide.buttons):
            key.setChecked(answer.grade == grade)
        for guess, key in self._guesses.items():
            key.setChecked(answer.guess is guess)
        self._flag.setChecked(answer.flagged)
