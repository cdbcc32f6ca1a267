"""The Patients workspace: the list, the open patient, and the actions on them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QSplitter, QStackedWidget

from vfdesk.clinic.demonstration import add_demonstration
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Patient
from vfdesk.ui.acuity.acuity_page import open_simulated_acuity
from vfdesk.ui.acuity.entry_dialog import type_acuity
from vfdesk.ui.importing.import_dialog import ImportDialog
from vfdesk.ui.importing.typing_dialog import TypingDialog
from vfdesk.ui.macula.clusters_page import open_simulated_macula
from vfdesk.ui.oct.dialogs import PairDialog, RnflDialog, open_oct_dialog
from vfdesk.ui.patients.exports import Exports
from vfdesk.ui.patients.patient_dialog import PatientDialog
from vfdesk.ui.patients.patient_list import PatientList
from vfdesk.ui.patients.patient_view import PatientView
from vfdesk.ui.screening.entry_dialog import EntryDialog
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import EmptyView, action, button, open_dialog, row
from vfdesk.ui.workspace import Workspace


class PatientsWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session, self.tr("Patients"))
        self.list = PatientList(session, button(self.tr("New patient…"), self._add_patient))
        self.view = PatientView(session, self._no_examinations())
        self.exports = Exports(session, self)
        self.demonstration_button = button(self.tr("Open a demonstration patient"), self._demonstrate)
        self.simulated_button = button(self.tr("Open a simulated patient with OCT"), self._simulate)
        self._welcome = EmptyView(
            self.tr("The library is empty"),
            self.tr(
                "Drop fundus photographs, visual field exports or whole folders anywhere on this window."
            ),
            button(self.tr("Import files…"), self._choose_files, primary=True),
            self.demonstration_button,
            self.simulated_button,
        )
        self._nobody = EmptyView(
            self.tr("No patient is open"),
            self.tr(
                "Choose one from the list, or drop photographs and visual fields anywhere on this window."
            ),
        )
        self._stack = QStackedWidget()
        for page in (self._nobody, self._welcome, self.view):
            self._stack.addWidget(page)
        splitter = QSplitter(handleWidth=2)
        splitter.addWidget(self.list)
        splitter.addWidget(self._stack)
        splitter.setChildrenCollapsible(False)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([216, 1150])
        self.setLayout(row(splitter))
        self._build_menus()
        self.list.loaded.connect(self._refresh)
        session.changed.connect(self._refresh)
        self._refresh()

    def import_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            open_dialog(ImportDialog(self.session, paths, self))

    def _no_examinations(self) -> EmptyView:
        return EmptyView(
            self.tr("No examinations yet"),
            self.tr("Drop this patient's photographs, OCT scans or visual fields on the window."),
            button(self.tr("Import files…"), self._choose_files, primary=True),
            button(self.tr("Type a field…"), self._type_field),
            button(self.tr("Enter a screening test…"), self._enter_screening),
        )

    def _build_menus(self) -> None:
        session = self.session
        import_files = action(self, self.tr("&Import files…"), self._choose_files, "Ctrl+O")
        import_folder = action(self, self.tr("Import a &folder…"), self._choose_folder, "Ctrl+Shift+O")
        type_field = action(self, self.tr("&Type a field…"), self._type_field, "Ctrl+T")
        screening = action(self, self.tr("Enter a scree&ning test…"), self._enter_screening, "Ctrl+Shift+T")
        enter_oct = [
            action(
                self,
                self.tr("Type RNFL &values…"),
                partial(open_oct_dialog, RnflDialog, session, self),
                "Ctrl+Shift+V",
            ),
            action(
                self,
                self.tr("Pair two &OCT images…"),
                partial(open_oct_dialog, PairDialog, session, self),
                "Ctrl+Shift+I",
            ),
        ]
        acuity = action(
            self, self.tr("Type an ac&uity…"), partial(type_acuity, session, self), "Ctrl+Shift+Y"
        )
        file_menu = QMenu(self.tr("&File"), self)
        file_menu.addActions([import_files, import_folder, type_field, screening, acuity, *enter_oct])
        file_menu.addSeparator()
        file_menu.addActions(self.exports.actions)

        edit = action(self, self.tr("&Edit…"), self._edit_patient, "F2")
        remove = action(self, self.tr("&Remove"), self.remove_patient, "Ctrl+Shift+Del")
        moves = [
            action(self, self.tr("Ear&lier visit"), partial(session.step_visit, -1), "PgUp"),
            action(self, self.tr("La&ter visit"), partial(session.step_visit, 1), "PgDown"),
            action(self, self.tr("O&D (right eye)"), partial(session.select, Eye.RIGHT), "Ctrl+R"),
            action(self, self.tr("O&S (left eye)"), partial(session.select, Eye.LEFT), "Ctrl+L"),
        ]
        tabs = [
            action(
                self, self.view.tabs.tabText(i), partial(self.view.tabs.setCurrentIndex, i), f"Ctrl+{i + 1}"
            )
            for i in range(self.view.tabs.count())
        ]
        patient_menu = QMenu(self.tr("&Patient"), self)
        patient_menu.addAction(action(self, self.tr("&Find"), self._find, "Ctrl+F"))
        patient_menu.addAction(action(self, self.tr("&New…"), self._add_patient, "Ctrl+N"))
        patient_menu.addAction(action(self, self.tr("Open the &simulated patient"), self._simulate))
        macula = partial(open_simulated_macula, session)
        patient_menu.addAction(action(self, self.tr("Open the simulated &macula"), macula))
        simulated_acuity = partial(open_simulated_acuity, session)
        patient_menu.addAction(action(self, self.tr("Open the simulated a&cuity"), simulated_acuity))
        for group in ([edit, remove], moves, tabs):
            patient_menu.addActions(group)
            patient_menu.addSeparator()
        self._need_patient = [remove, *moves, *tabs]
        self._need_real_patient = [type_field, screening, acuity, *enter_oct, edit]
        self.menus = [file_menu, patient_menu]
        self.tools = [import_files, type_field, self.exports.report_action]

    def _refresh(self) -> None:
        without_patient = self._welcome if self.list.library_is_empty else self._nobody
        self._stack.setCurrentWidget(without_patient if self.session.patient_key is None else self.view)
        chart = self.session.chart
        for each in self._need_patient:
            each.setEnabled(chart is not None)
        for each in self._need_real_patient:
            each.setEnabled(chart is not None and not chart.patient.demonstration)

    def _find(self) -> None:
        self.list.search.setFocus()
        self.list.search.selectAll()

    def _choose_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, self.tr("Import photographs and visual fields"))
        self.import_paths([Path(name) for name in names])

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, self.tr("Import a folder")):
            self.import_paths([Path(name)])

    def _type_field(self) -> None:
        if self.session.chart:
            open_dialog(TypingDialog(self.session, self.session.chart, self))

    def _enter_screening(self) -> None:
        if self.session.chart:
            open_dialog(EntryDialog(self.session, self.session.chart, self))

    def _demonstrate(self) -> None:
        work = partial(add_demonstration, self.session.library)
        self.session.change(work, self._introduce)

    def _introduce(self, patient: Patient) -> None:
        self.session.open_patient(patient.key)
        self.session.tell(
            self.tr(
                "A public photograph of a healthy left eye, with no measured field. "
                "The released models learned from eyes with glaucoma alone, so the estimate may be too low."
            )
        )

    def _simulate(self) -> None:
        def work() -> Patient:
            from vfdesk.clinic.policy.demonstration import add_simulated_patient

            return add_simulated_patient(self.session.library)

        self.session.change(work, self._introduce_simulated)

    def _introduce_simulated(self, patient: Patient) -> None:
        self.session.open_patient(patient.key)
        self.session.tell(
            self.tr("These scans and fields are made up. The Explain tab shows the ring-scan model's policy.")
        )

    def _add_patient(self) -> None:
        open_dialog(PatientDialog(self.session, None, self))

    def _edit_patient(self) -> None:
        if self.session.chart:
            open_dialog(PatientDialog(self.session, self.session.chart.patient, self))

    def remove_patient(self) -> None:
        if self.session.chart is None:
            return
        patient, patients = self.session.chart.patient, self.session.library.patients
        text = self.tr("{0} was removed. Library, Removed items brings them back at any time.").format(
            patient.title
        )
        undo = partial(patients.restore, patient.key)
        self.session.change(partial(patients.remove, patient.key), lambda _: self.session.tell(text, undo))
