"""The actions on patients, in the groups that the menus show. A dialog is imported on first use."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QWidget

from vfdesk.declarations import ExamplePatient, declarations
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Patient
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import action, open_dialog
from vfdesk.widgets.file_dialogs import ask_folder, ask_to_open_several
from vfdesk.widgets.session import Session

if TYPE_CHECKING:
    from vfdesk.ui.patients.exports import Exports


_DEMONSTRATION = ExamplePatient(
    "&Open the demonstration patient",
    "vfdesk.clinic.demonstration:add_demonstration",
    "A public photograph of a healthy left eye, with no measured field.",
    opens_on_overview=True,
)


class PatientCommands(QObject):
    used = Signal()  # so that the window shows the patient before anything happens to them
    find_asked = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent, self._in_view = session, parent, True
        make, enter = self._action, self.enter
        self.type_field = partial(enter, "vfdesk.importing.ui.typing_dialog:TypingDialog")
        self.importing = [
            make(self.tr("&Import files…"), self.choose_files, "Ctrl+O"),
            make(self.tr("Import a &folder…"), self._choose_folder, "Ctrl+Shift+O"),
        ]
        forms = [form for subject in declarations() for form in subject.entry_forms]
        self.enter_pressure = partial(enter, "vfdesk.follow_up.ui.pressure_dialog:PressureDialog")
        self.open_treatments = partial(enter, "vfdesk.follow_up.ui.treatment_dialog:TreatmentDialog")
        self.open_alerts = partial(enter, "vfdesk.follow_up.ui.alerts_dialog:AlertsDialog")
        self.entering = [
            make(self.tr("&Type a field…"), self.type_field, "Ctrl+T"),
            make(self.tr("IOP and p&lan…"), self.enter_pressure, "Ctrl+J"),
            make(self.tr("Tre&atments…"), self.open_treatments, "Ctrl+Shift+J"),
            *(make(translated(form.text), partial(enter, form.dialog), form.shortcut) for form in forms),
        ]
        self.reporting = [
            make(self.tr("&Report…"), lambda: self._exports.open_report(), "Ctrl+Shift+R"),
            make(self.tr("&Print report…"), lambda: self._exports.open_report(then_print=True), "Ctrl+P"),
            make(self.tr("&Save PDF report…"), lambda: self._exports.save_pdf(), "Ctrl+Shift+S"),
            make(self.tr("Si&gned reports…"), lambda: self._exports.open_signed()),
        ]
        self.exporting = [
            make(self.tr("&Export the report's values…"), lambda: self._exports.save_values(), "Ctrl+E"),
            make(self.tr("Export &measured fields as a table…"), lambda: self._exports.save_table()),
            make(self.tr("Export measured fields as &DICOM…"), lambda: self._exports.save_dicom()),
            make(self.tr("E&xport de-identified…"), lambda: self._exports.deidentify(), "Ctrl+Shift+E"),
        ]
        self.managing = [
            make(self.tr("&Find"), self.find_asked.emit, "Ctrl+F"),
            make(self.tr("&Alerts…"), self.open_alerts, "Ctrl+Shift+A"),
            make(self.tr("&New…"), self.add_patient, "Ctrl+N"),
            make(self.tr("&Edit…"), self._edit_patient, "F2"),
            make(self.tr("&Remove"), self._remove_patient, "Ctrl+Shift+Del"),
        ]
        self.moving = [
            make(self.tr("Ear&lier visit"), partial(session.step_visit, -1), "PgUp"),
            make(self.tr("La&ter visit"), partial(session.step_visit, 1), "PgDown"),
            make(self.tr("O&D (right eye)"), partial(session.select, Eye.RIGHT), "Ctrl+R"),
            make(self.tr("O&S (left eye)"), partial(session.select, Eye.LEFT), "Ctrl+L"),
        ]
        self.first_forms = [form for form in forms if form.offered_when_empty]
        self.example_patients = [
            _DEMONSTRATION,
            *(each for s in declarations() for each in s.example_patients),
        ]
        self.examples = [
            make(translated(each.text), partial(session.open_example, each)) for each in self.example_patients
        ]
        self.tabs: list[QAction] = []
        self.tools = [self.importing[0], self.entering[0], self.entering[1], self.reporting[0]]
        session.changed.connect(self._refresh)
        session.import_asked.connect(self.import_paths)

    def add_tabs(self, tabs: QTabWidget) -> None:
        self.tabs = [
            self._action(tabs.tabText(i), partial(tabs.setCurrentIndex, i), f"Ctrl+{(i + 1) % 10}" * (i < 10))
            for i in range(tabs.count())
        ]
        self._refresh()

    def set_in_view(self, in_view: bool) -> None:
        """Disables the actions that change or export a patient while that patient is out of sight."""
        self._in_view = in_view
        self._refresh()

    def import_paths(self, paths: Sequence[Path]) -> None:
        from vfdesk.importing.ui.import_dialog import ImportDialog

        if paths:
            open_dialog(ImportDialog(self._session, paths, self._parent))

    def choose_files(self) -> None:
        ask_to_open_several(self._parent, self.tr("Import files"), self.import_paths)

    def add_patient(self, patient: Patient | None = None) -> None:
        from vfdesk.ui.patients.patient_dialog import PatientDialog

        open_dialog(PatientDialog(self._session, patient, self._parent))

    def enter(self, dialog_class: str) -> None:
        if self._session.chart:
            open_dialog(resolve_name(dialog_class)(self._session, self._session.chart, self._parent))

    @cached_property
    def _exports(self) -> "Exports":
        from vfdesk.ui.patients.exports import Exports

        return Exports(self._session, self._parent)

    def _action(self, text: str, triggered: Callable[[], object], shortcut: str = "") -> QAction:
        def use() -> None:
            self.used.emit()
            triggered()

        return action(self, text, use, shortcut)

    def _refresh(self) -> None:
        for each in self.tabs:
            each.setEnabled(self._session.chart is not None)
        chart = self._session.chart if self._in_view else None
        (*reports, signed), (values, table, dicom, deidentified) = self.reporting, self.exporting
        _, alerts, *_, edit, remove = self.managing
        for actions, enabled in (
            ([alerts, remove, signed, *self.moving], chart),
            ([edit, *self.entering], chart and not chart.patient.demonstration),
            ([*reports, values, deidentified], chart and chart.examinations),
            ([table, dicom], chart and chart.fields),
        ):
            for each in actions:
                each.setEnabled(bool(enabled))

    def _choose_folder(self) -> None:
        ask_folder(self._parent, self.tr("Import a folder"), lambda path: self.import_paths([path]), "import")

    def _edit_patient(self) -> None:
        if self._session.chart:
            self.add_patient(self._session.chart.patient)

    def _remove_patient(self) -> None:
        session = self._session
        if session.chart is None:
            return
        patient, patients = session.chart.patient, session.library.patients
        text = self.tr("{0} was removed. Library, Removed items brings them back at any time.")
        tell = partial(session.tell, text.format(patient.title), partial(patients.restore, patient.key))
        session.change(partial(patients.remove, patient.key), lambda _: tell())
