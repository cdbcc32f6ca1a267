"""The manual and the pages that it links to, read from the program's own files."""

import posixpath
import re
from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from vfdesk.errors import RefusalError
from vfdesk.paths import DOCS
from vfdesk.widgets.builders import button, column, label, named, row
from vfdesk.widgets.tasks import Tasks

_PICTURE = re.compile(r"!\[[^]]*]\(([^)]+)\)")
_PICTURE_WIDTH = 720


def anchor_of(heading: str) -> str:
    """A heading's anchor as GitHub spells it, so that one link works both there and here."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _read(page: str, pixel_ratio: float) -> tuple[str, dict[str, QImage]]:
    if DOCS / page not in DOCS.rglob("*.md"):
        raise RefusalError("That page is not part of the manual", "It is in vfdesk's source code")
    text = (DOCS / page).read_text(encoding="utf-8")
    pictures = {name: QImage((DOCS / page).parent / name) for name in _PICTURE.findall(text)}
    for name, picture in pictures.items():
        width = round(min(picture.width(), _PICTURE_WIDTH) * pixel_ratio)
        pictures[name] = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        pictures[name].setDevicePixelRatio(pixel_ratio)
    return text, pictures


class HelpWindow(QDialog):
    """The window is not modal, so that the manual's steps can be followed while it is open."""

    def __init__(self, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._tasks = tasks
        self._visited: list[str] = []
        self._headings: list[QTextBlock] = []
        self.setWindowTitle(self.tr("vfdesk manual"))
        self.resize(_PICTURE_WIDTH + 320, 660)
        self.back = button(self.tr("&Back"), self._go_back)
        home = button(self.tr("&Manual"), partial(self.open_page, "guide/start.md"))
        self.search = named(QLineEdit(placeholderText=self.tr("Find on this page")), self.tr("Find"))
        self.search.returnPressed.connect(self._find)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        self.contents = named(QListWidget(), self.tr("Contents"))
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.contents.setFixedWidth(230)
        self.contents.currentRowChanged.connect(self._scroll_to)
        self.page = named(QTextBrowser(openLinks=False), self.tr("Manual"))
        self.page.anchorClicked.connect(self._follow)
        self.problem = label(role="warning")
        top = row(self.back, home, self.problem, None, self.search, button(self.tr("Close"), self.close))
        self.setLayout(column(top, row(self.contents, self.page), margin=10))
        self.page.setFocus()

    def open_page(self, link: str) -> None:
        """`link` is a page's path within the docs, with or without `#heading`."""
        self.show()
        self.activateWindow()
        work = partial(_read, link.partition("#")[0], self.devicePixelRatioF())
        self._tasks.run(
            work, partial(self._show, link), failed=self.problem.setText, owner=self, channel=self
        )

    def _show(self, link: str, content: tuple[str, dict[str, QImage]]) -> None:
        if self._visited[-1:] != [link]:
            self._visited.append(link)
        self.back.setEnabled(len(self._visited) > 1)
        self.problem.clear()
        self.contents.clear()
        document, (text, pictures) = QTextDocument(self.page, documentMargin=16), content
        document.setMarkdown(text)
        for name, picture in pictures.items():
            document.addResource(QTextDocument.ResourceType.ImageResource.value, QUrl(name), picture)
        blocks = [document.findBlockByNumber(number) for number in range(document.blockCount())]
        self._headings = [block for block in blocks if block.blockFormat().headingLevel()]
        _give_room(document, self._headings)
        self.page.setDocument(document)
        self.contents.addItems([block.text() for block in self._headings])
        anchors, anchor = [anchor_of(block.text()) for block in self._headings], link.partition("#")[2]
        self.contents.setCurrentRow(anchors.index(anchor) if anchor in anchors else 0)

    def _scroll_to(self, place: int) -> None:
        if place >= 0:
            block = self._headings[place]
            self.page.setTextCursor(QTextCursor(block))
            top = self.page.document().documentLayout().blockBoundingRect(block).top()
            self.page.verticalScrollBar().setValue(round(top) - 8 if place else 0)

    def _follow(self, url: QUrl) -> None:
        if url.scheme() == "https":
            QDesktopServices.openUrl(url)
        else:
            folder, name = posixpath.split(self._visited[-1].partition("#")[0])
            page = posixpath.normpath(posixpath.join(folder, url.path() or name))
            self.open_page(f"{page}#{url.fragment()}")

    def _go_back(self) -> None:
        self._visited.pop()
        self.back.setEnabled(False)
        self.open_page(self._visited[-1])

    def _find(self) -> None:
        found = self.page.find(self.search.text())
        if not found:
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            found = self.page.find(self.search.text())
        self.problem.setText("" if found else self.tr("Not on this page."))


def _give_room(document: QTextDocument, headings: list[QTextBlock]) -> None:
    """Adds space round headings and inside tables, since Qt sets Markdown tight."""
    for block in headings:
        style = block.blockFormat()
        style.setTopMargin(20)
        style.setBottomMargin(6)
        QTextCursor(block).setBlockFormat(style)
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            table = frame.format()
            table.setCellPadding(4)
            frame.setFormat(table)
