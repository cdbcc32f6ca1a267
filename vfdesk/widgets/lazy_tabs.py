"""Tabs whose pages are imported in the background, and built, when they are first shown."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from vfdesk.widgets.session import Session


class LazyTabs(QTabWidget):
    page_changed = Signal()  # another page is in front, or the one in front has been built

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._unbuilt: dict[QWidget, Callable[[], Callable[[Session], QWidget]]] = {}
        self._made: dict[int, QWidget] = {}
        self.currentChanged.connect(self.page_changed)
        self.currentChanged.connect(self._build_current)

    def add_later(self, title: str, find_class: Callable[[], Callable[[Session], QWidget]]) -> None:
        """`find_class` runs in the background, and imports what the page needs."""
        stand_in = QWidget()
        self._unbuilt[stand_in] = find_class
        self.addTab(stand_in, title)

    def show_page(self, place: int, then: Callable[[Any], object]) -> None:
        self.setCurrentIndex(place)
        self._build(place, then)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._build_current()

    def _build_current(self) -> None:
        if self.isVisible():
            self._build(self.currentIndex(), lambda _: None)

    def _build(self, place: int, then: Callable[[Any], object]) -> None:
        page = self.widget(place)
        if page in self._unbuilt:
            self._session.tasks.run(self._unbuilt[page], partial(self._make, place, then), owner=self)
        else:
            then(page)

    def _make(self, place: int, then: Callable[[Any], object], make: Callable[[Session], QWidget]) -> None:
        """Showing a page costs as much as making it, so the event loop gets a turn in between."""
        if place not in self._made:
            self._made[place] = make(self._session)
        self._session.tasks.run(lambda: None, lambda _: self._put_in(place, then), owner=self)

    def _put_in(self, place: int, then: Callable[[Any], object]) -> None:
        stand_in, title, current = self.widget(place), self.tabText(place), self.currentIndex()
        if stand_in in self._unbuilt:
            page = self._made[place]
            page.setAccessibleName(title)
            del self._unbuilt[stand_in]
            with QSignalBlocker(self):
                self.insertTab(place, page, title)
                self.setCurrentIndex(place if place == current else self.currentIndex())
                self.removeTab(place + 1)
            stand_in.deleteLater()
            self.page_changed.emit()
        then(self.widget(place))
