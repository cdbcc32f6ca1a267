"""The window: its workspaces and status, and the target for dropped files."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QTabBar

from vfdesk.library.library import Library
from vfdesk.pacs.ui.menu import PacsMenu
from vfdesk.paths import RESOURCES
from vfdesk.ui.accounts.actions import AccountActions
from vfdesk.ui.menus import Menus
from vfdesk.ui.patients.workspace import PatientsWorkspace
from vfdesk.widgets.builders import column, container, open_dialog, row, tab_through
from vfdesk.widgets.lazy_tabs import LazyTabs
from vfdesk.widgets.preferences import Preferences, restore_layout, save_layout
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import NoticeBar, TaskProgress
from vfdesk.widgets.theme import apply_theme
from vfdesk.widgets.workspace import Workspace

PATIENTS, GRADING, MODELS = range(3)


class MainWindow(QMainWindow):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.session = Session(library, self)
        self._use(Preferences.saved())
        self.accounts = AccountActions(self.session, self)
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "vfdesk.svg")))
        self.setAcceptDrops(True)
        self.resize(QSize(1500, 900).boundedTo(self.screen().availableSize()))

        self.notices = NoticeBar(self.session)
        self.patients = PatientsWorkspace(self.session)
        self.workspaces = LazyTabs(self.session)
        self.workspaces.setObjectName("workspaces")
        self.workspaces.tabBar().hide()  # the top bar has the switch
        self.workspaces.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.workspaces.addTab(self.patients, self.tr("Patients"))
        for title, page in (
            (self.tr("Grading"), "vfdesk.grading.ui.workspace:GradingWorkspace"),
            (self.tr("Models"), "vfdesk.ui.models.workspace:ModelsWorkspace"),
        ):
            self.workspaces.add_later(title, partial(resolve_name, page))
        self.patients.commands.used.connect(lambda: self.switcher.setCurrentIndex(PATIENTS))
        self.pacs = PacsMenu(self.session, self)
        self._build_top_bar()  # before the rest, for the Tab key
        self.setCentralWidget(container(column(self.notices, self.workspaces, spacing=0)))
        self.menus = Menus(
            self,
            self.session,
            patients=self.patients.commands,
            accounts=self.accounts,
            pacs=self.pacs,
            switcher=self.switcher,
            undo=self.notices.undo_action,
        )
        self.menus.settings_asked.connect(self._open_settings)
        restore_layout(self, self.patients.splitter)
        self.patients.list.search.setFocus()

    @property
    def preferences(self) -> Preferences:
        """The saved preferences with the session's field style, which the Fields tab can also change."""
        return replace(self._preferences, field_style=self.session.field_style)

    def set_preferences(self, preferences: Preferences) -> None:
        preferences.save()
        self._use(preferences)

    def _open_settings(self) -> None:
        from vfdesk.ui.preferences_dialog import PreferencesDialog

        open_dialog(
            PreferencesDialog(self.preferences, self.set_preferences, self.menus.clinic_settings, self)
        )

    def _use(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self.session.set_palette(apply_theme(preferences.theme))
        self.session.set_device(preferences.processor.value)
        self.session.set_field_style(preferences.field_style)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the file manager delete them
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        from vfdesk.grading.clinic.packages import PACKAGE_SUFFIX

        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) == 1 and paths[0].suffix.lower() == PACKAGE_SUFFIX:
            self.workspaces.show_page(GRADING, lambda grading: grading.grade_package(paths[0]))
        else:
            self.switcher.setCurrentIndex(PATIENTS)
            self.patients.commands.import_paths(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        if all(workspace.may_close() for workspace in self.findChildren(Workspace)):
            if focused := self.focusWidget():
                focused.clearFocus()  # saves a value that is still being typed
            self.preferences.save()
            save_layout(self, self.patients.splitter)
            self.session.tasks.close()
            self.pacs.stop()
        else:
            event.ignore()

    def _build_top_bar(self) -> None:
        self.switcher = QTabBar(drawBase=False, expanding=False)
        self.switcher.setAccessibleName(self.tr("Workspace"))
        self.switcher.setObjectName("switcher")
        for place in range(self.workspaces.count()):
            self.switcher.addTab(self.workspaces.tabText(place))
        self.switcher.currentChanged.connect(self.workspaces.setCurrentIndex)
        self.workspaces.page_changed.connect(self._follow_workspace)
        self._top_bar = self.addToolBar(self.tr("Workspaces"))
        self._top_bar.setMovable(False)
        self._top_bar.toggleViewAction().setVisible(False)
        self._top_bar.addWidget(container(row(self.switcher, None, TaskProgress(self.session.tasks), None)))
        self._top_bar.addAction(self.pacs.reminder)
        self._tools: list[QAction] = []
        self._follow_workspace()

    def _follow_workspace(self) -> None:
        self.switcher.setCurrentIndex(self.workspaces.currentIndex())
        for tool in self._tools:
            self._top_bar.removeAction(tool)
        workspace = self.workspaces.currentWidget()
        self._tools = workspace.tools if isinstance(workspace, Workspace) else []
        self._top_bar.addActions(self._tools)
        buttons = [self._top_bar.widgetForAction(tool) for tool in (self.pacs.reminder, *self._tools)]
        for each in buttons:
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tab_through(self.switcher, *buttons)
