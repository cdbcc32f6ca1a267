"""Adding a patient, or editing who they are."""

from functools import partial

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.typed import typed_date
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Identity, Sex
from vfdesk.library.records import Chart, Patient
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, button, column, label, row


class PatientDialog(QDialog):
    def __init__(self, session: Session, patient: Patient | None, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._patient = session, patient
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
        self.problem = label(role="warning", wrap=True)
        self.save_button = button(self.tr("Save"), self._save, primary=True)
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.save_button)
        self.setLayout(column(form, self.problem, buttons, margin=16))
        self.save_button.setDefault(True)

    def reject(self) -> None:
        if self.save_button.isEnabled():  # else a save is under way, and will answer here
            super().reject()

    def _fill(self, identity: Identity) -> None:
        self.patient_id.setText(identity.patient_id)
        self.family_name.setText(identity.family_name)
        self.given_name.setText(identity.given_name)
        self.birth_date.setText(str(identity.birth_date or ""))
        self.sex.set_value(identity.sex)

    def _save(self) -> None:
        try:
            born = typed_date(self.birth_date.text())
        except RefusalError as refusal:
            self._refused(str(refusal))
            return
        texts = (edit.text().strip() for edit in (self.patient_id, self.family_name, self.given_name))
        identity = Identity(next(texts), next(texts), next(texts), born, self.sex.value())
        patients = self._session.library.patients
        self.save_button.setEnabled(False)
        if self._patient:
            work = partial(patients.edit, self._patient.key, identity, was=self._patient.identity)
            self._session.change(work, lambda _: self.accept(), failed=self._edit_refused)
        else:
            self._session.change(partial(patients.add, identity), self._added, failed=self._refused)

    def _added(self, patient: Patient) -> None:
        self._session.open_patient(patient.key)
        self.accept()

    def _edit_refused(self, message: str) -> None:
        assert self._patient
        self._refused(message)
        work = partial(self._session.library.chart, self._patient.key)
        self._session.tasks.run(work, self._catch_up, failed=lambda _: None, owner=self)

    def _catch_up(self, chart: Chart) -> None:
        """After someone else's edit the form shows theirs, so that saving again cannot undo it unseen."""
        if chart.patient != self._patient:
            self._patient = chart.patient
            self._fill(chart.patient.identity)

    def _refused(self, message: str) -> None:
        self.problem.setText(message)
        self.save_button.setEnabled(True)
