"""The window: its workspaces, menus and status, and the target for dropped files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QStackedWidget, QTabBar

from vfdesk import RESEARCH_NOTICE, __version__
from vfdesk.library.library import Library
from vfdesk.paths import RESOURCES
from vfdesk.plots.fields import FieldStyle
from vfdesk.ui.analysis.norms_dialog import NormsDialog
from vfdesk.ui.grading.workspace import GradingWorkspace
from vfdesk.ui.library_dialogs import AuditDialog, RemovedDialog
from vfdesk.ui.models.workspace import ModelsWorkspace
from vfdesk.ui.pacs.menu import PacsMenu
from vfdesk.ui.patients.workspace import PatientsWorkspace
from vfdesk.ui.safekeeping.actions import Safekeeping
from vfdesk.ui.session import Session
from vfdesk.ui.sharing.actions import Sharing
from vfdesk.ui.status import NoticeBar, TaskProgress
from vfdesk.ui.theme import Theme, apply_theme, saved_theme, window_settings
from vfdesk.ui.widgets import action, column, holding, open_dialog, row
from vfdesk.ui.workspace import Workspace

# The workspaces after Patients, in the order of the top bar.
OTHER_WORKSPACES: tuple[Callable[[Session], Workspace], ...] = (GradingWorkspace, ModelsWorkspace)


class MainWindow(QMainWindow):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.session = Session(library, self)
        self._settings = window_settings()
        self.set_theme(saved_theme())
        self.session.field_style = FieldStyle(
            str(self._settings.value("field_style", FieldStyle.VORONOI.value))
        )
        self.sharing = Sharing(self.session, self)
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "vfdesk.svg")))
        self.setAcceptDrops(True)
        self.resize(QSize(1500, 900).boundedTo(self.screen().availableSize()))

        self.notices = NoticeBar(self.session)
        self.patients = PatientsWorkspace(self.session)
        self.workspaces = [self.patients, *(make(self.session) for make in OTHER_WORKSPACES)]
        self._stack, self.switcher = QStackedWidget(), QTabBar()
        for workspace in self.workspaces:
            self._stack.addWidget(workspace)
            self.switcher.addTab(workspace.title)
        self.setCentralWidget(holding(column(self.notices, self._stack, spacing=0)))
        self.pacs = PacsMenu(self.session, self)
        self._build_menus()
        self._build_top_bar()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.session.set_palette(apply_theme(theme))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the file manager delete them
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.switcher.setCurrentIndex(0)
        self.patients.import_paths(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if all(workspace.may_close() for workspace in self.workspaces):
            if focused := self.focusWidget():
                focused.clearFocus()  # saves a value that is still being typed
            self._settings.setValue("theme", self._theme.value)
            self._settings.setValue("field_style", self.session.field_style.value)
            self.session.tasks.close()
            self.pacs.stop()
        else:
            event.ignore()

    def _build_top_bar(self) -> None:
        self.switcher.setAccessibleName(self.tr("Workspace"))
        self.switcher.setDrawBase(False)
        self.switcher.setExpanding(False)
        self.switcher.setStyleSheet("font-weight: 600")
        self.switcher.currentChanged.connect(self._switch)
        self._top_bar = self.addToolBar(self.tr("Workspaces"))
        self._top_bar.setMovable(False)
        self._top_bar.toggleViewAction().setVisible(False)
        self._top_bar.addWidget(holding(row(self.switcher, None, TaskProgress(self.session.tasks), None)))
        self._top_bar.addAction(self.pacs.reminder)
        self._top_bar.addActions(self.patients.tools)

    def _switch(self, place: int) -> None:
        for tool in self.workspaces[self._stack.currentIndex()].tools:
            self._top_bar.removeAction(tool)
        self._stack.setCurrentIndex(place)
        self._top_bar.addActions(self.workspaces[place].tools)

    def _build_menus(self) -> None:
        bar = self.menuBar()
        for workspace in self.workspaces:
            for menu in workspace.menus:
                bar.addMenu(menu)
        self.patients.menus[0].addSeparator()
        self.patients.menus[0].addAction(action(self, self.tr("&Quit"), self.close, "Ctrl+Q"))
        bar.addMenu(self.tr("&Library")).addActions(
            [
                *self.sharing.actions,
                self.notices.undo_action,
                action(
                    self, self.tr("&Removed items…"), lambda: open_dialog(RemovedDialog(self.session, self))
                ),
                action(self, self.tr("&Norms…"), lambda: open_dialog(NormsDialog(self.session, self))),
                action(self, self.tr("&Audit trail…"), lambda: open_dialog(AuditDialog(self.session, self))),
                *Safekeeping(self.session, self).actions,
            ]
        )
        bar.addMenu(self.pacs)
        self._fill_view_menu(bar.addMenu(self.tr("&View")))
        bar.addMenu(self.tr("&Help")).addAction(action(self, self.tr("&About vfdesk"), self.show_about, "F1"))

    def _fill_view_menu(self, menu: QMenu) -> None:
        for place, workspace in enumerate(self.workspaces):
            switch = partial(self.switcher.setCurrentIndex, place)
            menu.addAction(action(self, workspace.title, switch, f"Ctrl+Shift+{workspace.title[0]}"))
        menu.addSeparator()
        group = QActionGroup(self)
        for theme, text in (
            (Theme.SYSTEM, self.tr("Theme of the &system")),
            (Theme.LIGHT, self.tr("&Light theme")),
            (Theme.DARK, self.tr("&Dark theme")),
        ):
            option = group.addAction(action(self, text, partial(self.set_theme, theme)))
            option.setCheckable(True)
            option.setChecked(theme is self._theme)
        menu.addActions(group.actions())

    def show_about(self) -> None:
        about = QMessageBox(self)
        about.setWindowTitle(self.tr("About vfdesk"))
        about.setTextFormat(Qt.TextFormat.PlainText)
        about.setIconPixmap(self.windowIcon().pixmap(56))
        about.setText(
            self.tr(
                "vfdesk {0}\n\n{1} An estimated field is a model's reading of a photograph, and does not "
                "replace perimetry.\n\nLibrary: {2}\n\nApache License 2.0. Built with Qt, under the LGPL 3."
            ).format(__version__, RESEARCH_NOTICE, self.session.library.location)
        )
        open_dialog(about)
