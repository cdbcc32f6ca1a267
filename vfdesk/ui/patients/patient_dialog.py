"""Adding a patient, or editing who they are."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.typed import typed_date
from vfdesk.exams.identity import Identity, Sex
from vfdesk.library.records import Chart, Patient
from vfdesk.ui.saving_dialog import SavingDialog
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, column, row


class PatientDialog(SavingDialog):
    def __init__(self, session: Session, patient: Patient | None, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._patient = patient
        self.setWindowTitle(self.tr("Edit patient") if patient else self.tr("New patient"))
        self.setMinimumWidth(420)
        self.patient_id, self.family_name, self.given_name = QLineEdit(), QLineEdit(), QLineEdit()
        self.birth_date = QLineEdit(placeholderText=self.tr("YYYY-MM-DD"))
        sexes = {None: self.tr("Not stated"), Sex.FEMALE: self.tr("Female"), Sex.MALE: self.tr("Male")}
        self.sex = Choice(self.tr("Sex"), sexes)
        self._fill(patient.identity if patient else Identity())
        form = QFormLayout()
        form.addRow(self.tr("Patient &ID"), self.patient_id)
        form.addRow(self.tr("&Family name"), self.family_name)
        form.addRow(self.tr("&Given name"), self.given_name)
        form.addRow(self.tr("&Birth date"), self.birth_date)
        form.addRow(self.tr("Sex"), row(self.sex, None))
        self.setLayout(column(form, self.problem, self._buttons(), margin=16))
        self.save_button.setDefault(True)

    def _fill(self, identity: Identity) -> None:
        self.patient_id.setText(identity.patient_id)
        self.family_name.setText(identity.family_name)
        self.given_name.setText(identity.given_name)
        self.birth_date.setText(str(identity.birth_date or ""))
        self.sex.set_value(identity.sex)

    def _change(self) -> Callable[[], object]:
        patient_id, family, given = (
            each.text().strip() for each in (self.patient_id, self.family_name, self.given_name)
        )
        identity = Identity(patient_id, family, given, typed_date(self.birth_date.text()), self.sex.value())
        patients = self._session.library.patients
        if self._patient:
            return partial(patients.edit, self._patient.key, identity, was=self._patient.identity)
        return partial(patients.add, identity)

    def _saved(self, added: Patient) -> None:
        if self._patient is None:
            self._session.open_patient(added.key)
        self.accept()

    def _failed(self, message: str) -> None:
        super()._failed(message)
        if self._patient:
            work = partial(self._session.library.chart, self._patient.key)
            self._session.tasks.run(work, self._catch_up, failed=lambda _: None, owner=self)

    def _catch_up(self, chart: Chart) -> None:
        """After someone else's edit the form shows theirs, so that saving again cannot undo it unseen."""
        if chart.patient != self._patient:
            self._patient = chart.patient
            self._fill(chart.patient.identity)
