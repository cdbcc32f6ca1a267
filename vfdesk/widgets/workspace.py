"""The base class of the workspaces that the window's top bar switches between."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from vfdesk.widgets.session import Session


class Workspace(QWidget):
    """A subclass takes the session. List it in `main_window`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.tools: list[QAction] = []  # in the top bar, while this workspace shows

    def may_close(self) -> bool:
        """A workspace with unfinished work can ask the user first."""
        return True
