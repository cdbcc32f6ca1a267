"""What someone with a keyboard or a screen reader would trip over, in whatever a window now shows."""

from collections import defaultdict

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction, QKeySequence, QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QMainWindow,
    QMenu,
    QTabBar,
    QTabWidget,
    QWidget,
)


def _shown(window, kind=QWidget):
    return [each for each in window.findChildren(kind) if each.isVisible() and each.window() is window]


def _stops(window):
    return [
        each
        for each in _shown(window)
        if each.isEnabled() and each.focusPolicy() & Qt.TabFocus and each.focusProxy() is None
    ]


def _repeated(pairs):
    owners = defaultdict(list)
    for keys, owner in pairs:
        if not keys.isEmpty():
            owners[keys.toString()].append(owner)
    return [f"{keys} is for {' and '.join(names)}" for keys, names in owners.items() if len(names) > 1]


def clashes(window):
    pairs = [(b.shortcut(), b.text()) for b in _shown(window, QAbstractButton)]
    pairs += [
        (QKeySequence.mnemonic(each.text()), each.text()) for each in _shown(window, QLabel) if each.buddy()
    ]
    pairs += [
        (s.key(), "a shortcut")
        for s in window.findChildren(QShortcut)
        if s.parent() in [window, *_shown(window)]
    ]
    pairs += [
        (QKeySequence.mnemonic(t := bar.tabText(i)), t)
        for bar in _shown(window, QTabBar)
        for i in range(bar.count())
    ]
    actions, found = {action for each in [window, *_shown(window)] for action in each.actions()}, []
    if isinstance(window, QMainWindow):
        for entry in window.menuBar().actions():
            items = QMenu.menuInAction(entry).actions()
            pairs.append((QKeySequence.mnemonic(entry.text()), entry.text()))
            found += _repeated((QKeySequence.mnemonic(item.text()), item.text()) for item in items)
            actions |= set(items)
    return found + _repeated([*pairs, *((QAction.shortcut(each), each.text()) for each in actions)])


def nameless(window):
    def name(widget):
        if isinstance(widget, QComboBox):  # on Linux Qt names it by its value, and tells its label apart
            return widget.accessibleName() or any(each.buddy() is widget for each in _shown(window, QLabel))
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)

    inner = (QComboBox, QAbstractSpinBox)
    stops = (each for each in _stops(window) if not isinstance(each.parent(), inner))
    return [f"{type(each).__name__} in {_place(each)} has no name" for each in stops if not name(each)]


def dead_mnemonics(window):
    labels = (each for each in _shown(window, QLabel) if not each.buddy())
    return [
        f"{each.text()} leads nowhere" for each in labels if not QKeySequence.mnemonic(each.text()).isEmpty()
    ]


def out_of_reach(window):
    """What Tab never comes to. Of a group of buttons it stops at one, and the arrows reach the others."""
    stops, reached = _stops(window), set()
    for _ in range(len(stops) + 3):
        QTest.keyClick(window.focusWidget() or window, Qt.Key_Tab)
        reached.add(focused := window.focusWidget())
        if isinstance(focused, QAbstractButton) and focused.group():
            reached.update(focused.group().buttons())
    missed = (each for each in _stops(window) if each not in reached and not isinstance(each, QTabWidget))
    return [f"Tab never reaches {type(each).__name__} in {_place(each)}" for each in missed]


def cut_off(window):
    """Buttons, single lines and rows of tabs that have less room than their text."""
    lines = [each for each in _shown(window, QLabel) if not each.wordWrap() and each.text()]
    tab_bars = [tabs.tabBar() for tabs in _shown(window, QTabWidget) if tabs.tabBar().isVisible()]
    buttons = [each for each in _shown(window, QAbstractButton) if each.text()]
    narrow = (each for each in (*lines, *tab_bars, *buttons) if each.width() < each.sizeHint().width() - 2)
    return [f"{getattr(each, 'text', each.accessibleName)()} is cut off" for each in narrow]


def faults(window):
    QApplication.processEvents()  # layouts that are still due
    return [
        fault
        for check in (clashes, nameless, dead_mnemonics, cut_off, out_of_reach)
        for fault in check(window)
    ]


def _place(widget):
    while type(widget := widget.parentWidget()).__module__.startswith("PySide6") and widget.parentWidget():
        pass
    return type(widget).__name__
