"""This workstation's PACS, senders, watched folder and certificates."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QTabWidget,
    QWidget,
)

from vfdesk.errors import RefusalError
from vfdesk.pacs.clinic.inbox.intake import library_name
from vfdesk.pacs.clinic.saving_settings import save_settings
from vfdesk.pacs.clinic.settings import Settings, load_settings, parse_sender
from vfdesk.progress import Progress
from vfdesk.widgets.builders import button, column, container, label, named, row, say
from vfdesk.widgets.file_dialogs import ask_folder, ask_to_open
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import TaskProgress


class SettingsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle(self.tr("PACS settings of this workstation"))
        self.setMinimumWidth(680)
        self.edits: dict[str, QLineEdit] = {}  # these two by the setting's name
        self.ticks: dict[str, QCheckBox] = {}
        self.senders = QPlainTextEdit(
            placeholderText=self.tr("One on each line: CAMERA@192.168.1.20"), tabChangesFocus=True
        )
        self.senders.setFixedHeight(5 * self.fontMetrics().height())
        self.test_button = button(self.tr("&Test the connection"), self._test)
        self.tabs = named(QTabWidget(), self.tr("Settings"))
        self._add_pacs()
        self._add_folder()
        self._add_receiving()
        self._add_certificates()
        self.here = QCheckBox(self.tr("File arrivals in the librar&y that is open now"))
        self.here.setChecked(True)
        self.here.hide()  # unless they go to another
        self._library = ""
        self.message = label(wrap=True)
        self.message.setMinimumHeight(3 * self.fontMetrics().height())
        self.save_button = button(self.tr("&Save"), self._save, primary=True)
        cancel = button(self.tr("Cancel"), self.reject)
        foot = row(self.test_button, TaskProgress(session.tasks), None, cancel, self.save_button)
        self.setLayout(column(self.tabs, self.here, self.message, foot, margin=14))
        self.finished.connect(lambda: session.tasks.cancel(self))
        self._fill(Settings())
        session.tasks.run(load_settings, self._fill, failed=self._warn, owner=self)

    def reject(self) -> None:
        if self.save_button.isEnabled():  # else a save is under way, and will answer here
            super().reject()

    def _add_pacs(self) -> None:
        form = self._page(
            self.tr("&PACS"), self.tr("The PACS administrator has these, and must list this workstation.")
        )
        self._edit(form, "host", self.tr("&Host"))
        self._edit(form, "port", self.tr("P&ort"))
        self._edit(form, "pacs_ae_title", self.tr("Its &AE title"))
        self._edit(form, "ae_title", self.tr("This workstation's A&E title"))
        self._edit(form, "wait_s", self.tr("Seconds to wait for a&n answer"))
        self._tick(form, "tls", self.tr("&Use TLS"))
        self._tick(form, "move", self.tr("Retrieve by C-&MOVE, for a PACS without C-GET"))

    def _add_folder(self) -> None:
        form = self._page(
            self.tr("&Watched folder"),
            self.tr(
                "While vfdesk is open, all that is in this folder or comes into it is imported into this "
                "library. What does not say its patient, eye and date waits in the inbox. No file in the "
                "folder is changed, moved or deleted."
            ),
        )
        self._path(form, "watched_folder", self.tr("&Folder"), ask_folder)

    def _add_receiving(self) -> None:
        form = self._page(
            self.tr("&Receiving"),
            self.tr(
                "Devices can send here while vfdesk is open. Only a listed AE title at its address is let in."
            ),
        )
        self._tick(form, "receive", self.tr("Rece&ive from the listed senders"))
        form.addRow(self.tr("&Listed senders"), self.senders)
        self._edit(form, "listen_address", self.tr("Listen on &address"))
        self._edit(form, "listen_port", self.tr("Listen on p&ort"))
        self._edit(form, "largest_mb", self.tr("Largest object, in &MB"))
        self._tick(form, "receive_tls", self.tr("&Demand TLS and a trusted certificate"))

    def _add_certificates(self) -> None:
        form = self._page(
            self.tr("&Certificates"),
            self.tr("PEM files, for TLS. Without trusted authorities, the system's must vouch for the PACS."),
        )
        self._path(form, "trusted", self.tr("Trusted &authorities"), ask_to_open)
        self._path(form, "certificate", self.tr("This workstation's c&ertificate"), ask_to_open)
        self._path(form, "key", self.tr("Its private &key"), ask_to_open)

    def _page(self, title: str, text: str) -> QFormLayout:
        form = QFormLayout()
        self.tabs.addTab(container(column(label(text, "muted", wrap=True), form, None, margin=10)), title)
        return form

    def _edit(self, form: QFormLayout, name: str, text: str) -> None:
        self.edits[name] = QLineEdit()
        form.addRow(text, self.edits[name])

    def _tick(self, form: QFormLayout, name: str, text: str) -> None:
        self.ticks[name] = QCheckBox(text)
        form.addRow("", self.ticks[name])

    def _path(self, form: QFormLayout, name: str, text: str, ask: Callable[..., None]) -> None:
        edit = self.edits[name] = QLineEdit(clearButtonEnabled=True)
        caption = label(text)
        caption.setBuddy(edit)
        title = self.tr("Choose: {0}").format(text.replace("&", ""))

        def choose() -> None:
            ask(self, title, lambda path: edit.setText(str(path)), topic="settings", start=edit.text())

        form.addRow(caption, row(edit, named(button(self.tr("Choose…"), choose), title)))

    def _fill(self, settings: Settings) -> None:
        for name, edit in self.edits.items():
            value = getattr(settings, name)
            edit.setText(f"{value:g}" if isinstance(value, float) else str(value))
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(settings, name))
        self.senders.setPlainText("\n".join(map(str, settings.senders)))
        self._library = settings.library
        if settings.intake and settings.library != library_name(self._session.library):
            self.here.setChecked(False)
            self.here.show()
            self._say(self.tr("Arrivals go to another library, {0}.").format(settings.library))

    def _typed(self) -> Settings | None:
        try:
            lines = filter(None, map(str.strip, self.senders.toPlainText().splitlines()))
            return Settings().changed(
                **{name: edit.text() for name, edit in self.edits.items()},
                **{name: tick.isChecked() for name, tick in self.ticks.items()},
                senders=tuple(map(parse_sender, lines)),
                library=self._library,
            )
        except RefusalError as refusal:
            self._warn(str(refusal))
            return None

    def _test(self) -> None:
        if (settings := self._typed()) is None:
            return

        def work(progress: Progress) -> str:
            from vfdesk.pacs.clinic.finding import check_connection

            return check_connection(settings, progress).summary

        self._say("")
        self._session.tasks.run_long(
            self.tr("Calling"), work, self._say, failed=self._warn, owner=self, channel=self
        )

    def _save(self) -> None:
        if settings := self._typed():
            self.save_button.setEnabled(False)
            work = partial(save_settings, settings, self._session.library if self.here.isChecked() else None)
            self._session.tasks.run(work, lambda _: self.accept(), failed=self._warn, in_order=True)

    def _say(self, text: str, role: str = "") -> None:
        say(self.message, text, role)

    def _warn(self, text: str) -> None:
        self._say(text, "warning")
        self.save_button.setEnabled(True)
