"""The Patients workspace: the list, and the open patient."""

from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter

from vfdesk.plots.translation import translated
from vfdesk.ui.patients.commands import PatientCommands
from vfdesk.ui.patients.patient_list import PatientList
from vfdesk.ui.patients.patient_view import PatientView
from vfdesk.widgets.builders import EmptyView, button, container, row, stacked
from vfdesk.widgets.session import Session
from vfdesk.widgets.workspace import Workspace


def _without_mnemonic(menu_text: str) -> str:
    return translated(menu_text).replace("&", "")


class PatientsWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.commands = commands = PatientCommands(session, self)
        self.tools = commands.tools
        self.alerts_button = button(self.tr("Alerts…"), commands.open_alerts)
        footer = row(button(self.tr("New patient…"), commands.add_patient), self.alerts_button, spacing=4)
        self.list = PatientList(session, container(footer))
        self.list.view.doubleClicked.connect(lambda: commands.open_alerts())
        self.view = PatientView(session, self._no_examinations())
        commands.add_tabs(self.view.tabs)
        commands.find_asked.connect(self._find)
        self.example_buttons = [
            button(_without_mnemonic(each.text), partial(session.open_example, each))
            for each in commands.example_patients
            if each.opens_on_overview
        ]
        self._welcome = EmptyView(
            self.tr("The library is empty"),
            self.tr(
                "Drop fundus photographs, OCT scans, visual fields or whole folders anywhere on this window. "
                "F1 opens the manual."
            ),
            button(self.tr("Import files…"), commands.choose_files, primary=True),
            *self.example_buttons,
        )
        self._nobody = EmptyView(
            self.tr("No patient is open"),
            self.tr(
                "Choose one from the list, or drop photographs, OCT scans and visual fields on this window."
            ),
        )
        self._stack = stacked(self._nobody, self._welcome, self.view)
        self.splitter = QSplitter(handleWidth=2, childrenCollapsible=False)
        self.splitter.addWidget(self.list)
        self.splitter.addWidget(self._stack)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([216, 1150])
        self.setLayout(row(self.splitter))
        self.list.loaded.connect(self._refresh)
        session.changed.connect(self._refresh)
        self._refresh()

    def showEvent(self, _event: QShowEvent) -> None:
        self.commands.set_in_view(True)

    def hideEvent(self, _event: QHideEvent) -> None:
        self.commands.set_in_view(False)

    def _no_examinations(self) -> EmptyView:
        return EmptyView(
            self.tr("No examinations yet"),
            self.tr("Drop this patient's photographs, OCT scans or visual fields on the window."),
            button(self.tr("Import files…"), self.commands.choose_files, primary=True),
            button(self.tr("Type a field…"), self.commands.type_field),
            *(
                button(_without_mnemonic(form.text), partial(self.commands.enter, form.dialog))
                for form in self.commands.first_forms
            ),
        )

    def _refresh(self) -> None:
        self.alerts_button.setEnabled(self.session.chart is not None)
        without_patient = self._welcome if self.list.library_is_empty else self._nobody
        self._stack.setCurrentWidget(without_patient if self.session.patient_key is None else self.view)

    def _find(self) -> None:
        self.list.search.setFocus()
        self.list.search.selectAll()
