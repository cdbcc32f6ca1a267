"""The base of what the window's top bar switches between."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from vfdesk.ui.session import Session


class Workspace(QWidget):
    """A subclass takes the session and names itself. List it in `main_window`."""

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self.session = session
        self.title = title
        self.menus: list[QMenu] = []  # join the menu bar
        self.tools: list[QAction] = []  # in the top bar, while this workspace shows
        self.setAccessibleName(title)

    def may_close(self) -> bool:
        """A workspace with unfinished work can ask the user first."""
        return True
