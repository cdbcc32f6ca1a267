"""Opening a library in a folder, or signing in to one on a server."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from vfdesk.errors import RefusalError
from vfdesk.library.default_library import check_exists, choose_library
from vfdesk.library.library import Library
from vfdesk.library.location import (
    DEFAULT_PORT,
    Location,
    Server,
    account_name,
    default_location,
    locate,
)
from vfdesk.library.lost_library import NoLibraryError, Opening, place_of
from vfdesk.library.recent_libraries import remembered_libraries
from vfdesk.widgets.builders import Choice, button, column, label, named, row, say
from vfdesk.widgets.file_dialogs import ask_folder
from vfdesk.widgets.tasks import Tasks

_CERTIFICATE = "sslrootcert"


class OpenLibraryDialog(QDialog):
    opened = Signal(object)  # the library, which the receiver must close

    def __init__(
        self, start: Location | None, parent: QWidget | None = None, problem: str = "", is_lost: bool = False
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Open a library"))
        self.tasks = Tasks(self)
        self._shown: Server | None = None
        self._places = _places(start)
        self.recent = QComboBox()
        self.recent.addItems([place_of(place) for place in self._places])
        self.recent.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.recent.setMinimumContentsLength(48)
        self.on_server = Choice(
            self.tr("Kept"), {False: self.tr("In a folder"), True: self.tr("On a server")}
        )
        self.folder, self.host, self.database, self.user = (QLineEdit() for _ in range(4))
        self.port = named(QSpinBox(minimum=1, maximum=65535, value=DEFAULT_PORT), self.tr("Port"))
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.password.setPlaceholderText(self.tr("Empty: the one in the keyring"))
        self.certificate = QLineEdit(
            placeholderText=self.tr("The server's certificate file, if IT gave you one")
        )
        self.keep = QCheckBox(self.tr("&Keep the password in this account's keyring"))
        self.keep.setChecked(True)
        self.message = label(wrap=True)
        self.open_button = button(self.tr("&Open"), self._open, primary=True)
        self.create_button = button(self.tr("Start a &new library there"), partial(self._open, create=True))
        buttons = row(self.create_button, None, button(self.tr("Cancel"), self.reject), self.open_button)
        layout = column(self._build_form(), self.message, buttons, margin=16)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.open_button.setDefault(True)
        self.recent.activated.connect(lambda place: self._fill(self._places[place]))
        self.on_server.chosen.connect(self._show_rows)
        self.folder.textChanged.connect(lambda: self._offer(False))
        self._fill(self._places[0])
        self._say(problem, "warning")
        self._offer(is_lost)
        (self.password if self.on_server.value() else self.folder).setFocus()

    def _build_form(self) -> QFormLayout:
        form = self._form = QFormLayout()
        folder, server = (
            row(self.folder, button(self.tr("&Browse…"), self._browse)),
            row(self.host, self.port),
        )
        form.addRow(self.tr("&Recent"), self.recent)
        form.addRow(self.tr("Kept"), row(self.on_server, None))
        for text, edit, layout in (
            (self.tr("&Folder"), self.folder, folder),
            (self.tr("&Server"), self.host, server),
        ):
            caption = label(text)
            caption.setBuddy(named(edit, text.replace("&", "")))
            form.addRow(caption, layout)
        form.addRow(self.tr("&Database"), self.database)
        form.addRow(self.tr("&Certificate"), self.certificate)
        form.addRow(self.tr("&User"), self.user)
        form.addRow(self.tr("&Password"), self.password)
        form.addRow("", self.keep)
        self._folder_row, self._server_row = folder, server
        return form

    def reject(self) -> None:
        if self.open_button.isEnabled():  # else it is being opened, and will answer here
            super().reject()

    def _fill(self, place: Location) -> None:
        self.on_server.set_value(isinstance(place, Server))
        self.password.clear()
        self.user.setText(place.user_name if isinstance(place, Server) else "")
        if isinstance(place, Server):
            self._shown = place
            self.host.setText(place.host)
            self.port.setValue(place.port)
            self.database.setText(place.database)
            self.certificate.setText(dict(place.options).get(_CERTIFICATE, ""))
        else:
            self.folder.setText(place_of(place))
        self._show_rows()

    def _show_rows(self) -> None:
        on_server = self.on_server.value()
        self._form.setRowVisible(self._folder_row, not on_server)
        self._form.setRowVisible(self._server_row, on_server)
        for widget in (self.database, self.certificate, self.password, self.keep):
            self._form.setRowVisible(widget, on_server)
        self.user.setPlaceholderText(account_name())
        self._offer(False)
        self._say("")

    def _offer(self, is_absent: bool) -> None:
        self.create_button.setVisible(is_absent)

    def _browse(self) -> None:
        title = self.tr("The library's folder")
        ask_folder(self, title, lambda path: self.folder.setText(str(path)), "library", self.folder.text())

    def _server(self) -> Server:
        host, database = self.host.text().strip(), self.database.text().strip()
        if not (host and database) or set(host) & set("/@, "):
            raise RefusalError("The server's name and the database are needed", "Ask IT for both")
        # Options such as sslmode were given for one server, and must not weaken the connection to another.
        options = dict(self._shown.options) if self._shown and self._shown.host == host else {}
        options[_CERTIFICATE] = self.certificate.text().strip()
        server = Server(host, self.port.value(), database, self.user.text().strip() or account_name())
        return replace(server, options=tuple(sorted(each for each in options.items() if each[1])))

    def _open(self, create: bool = False) -> None:
        folder, user_name = self.folder.text().strip(), self.user.text().strip()
        password, keep = self.password.text(), self.keep.isChecked()
        try:
            server = self._server() if self.on_server.value() else None
        except RefusalError as refusal:
            self._refused(str(refusal))
            return

        def work() -> Library | NoLibraryError:
            location = server or (locate(folder) if folder else default_location())
            if create:
                return choose_library(location, password, user_name, keep, Opening.ANEW)
            try:
                check_exists(location)
                return choose_library(location, password, user_name, keep)
            except NoLibraryError as refusal:
                return refusal

        self.open_button.setEnabled(False)
        self._offer(False)
        self._say(self.tr("Opening…"))
        self.tasks.run(work, self._done, failed=self._refused)

    def _done(self, outcome: Library | NoLibraryError) -> None:
        if isinstance(outcome, NoLibraryError):
            self._refused(str(outcome))
            self._offer(True)
        else:
            self.accept()
            self.opened.emit(outcome)

    def _refused(self, message: str) -> None:
        self.open_button.setEnabled(True)
        self._say(message, "warning")

    def _say(self, text: str, role: str = "muted") -> None:
        say(self.message, text, role)


def _places(start: Location | None) -> list[Location]:
    places = [start] if start else []
    with suppress(RefusalError):
        places += map(locate, remembered_libraries())
    return list(dict.fromkeys([*places, default_location()]))
