"""Adding a patient, or editing who they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.importing.people import alike_question
from vfdesk.clinic.typed_dates import typed_date
from vfdesk.exams.identity import Identity, Sex
from vfdesk.exams.identity_match import joined_issuers, plain_id
from vfdesk.library.id_spellings import spelled_alike
from vfdesk.library.records import Chart, Patient
from vfdesk.widgets.builders import Choice, button, column, row
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


@dataclass(frozen=True, slots=True)
class _Question:
    """The outcome when nothing was saved, because the ID is spelled like that of other patients."""

    identity: Identity
    others: list[Patient]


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
        self.issuers = QCheckBox(self)
        self.issuers.setToolTip(self.tr("Untick to forget this. The next DICOM file then gives the issuer."))
        self._fill(patient.identity if patient else Identity())
        form = QFormLayout()
        form.addRow(self.tr("Patient &ID"), self.patient_id)
        form.addRow("", self.issuers)
        form.addRow(self.tr("&Family name"), self.family_name)
        form.addRow(self.tr("&Given name"), self.given_name)
        form.addRow(self.tr("&Birth date"), self.birth_date)
        form.addRow(self.tr("Sex"), row(self.sex, None))
        self.same_button = button(self.tr("The &same person: open their chart"), self._open_alike)
        self.other_button = button(self.tr("A&nother person"), self._save_as_another)
        self._alike: list[Patient] = []
        self._confirmed_id = patient.identity.patient_id if patient else ""
        self.patient_id.textChanged.connect(self._forget_question)
        replies = row(None, self.same_button, self.other_button)
        self.setLayout(column(form, self.problem, replies, self._buttons(), margin=16))
        self._forget_question()
        self.save_button.setDefault(True)

    def _fill(self, identity: Identity) -> None:
        self.patient_id.setText(identity.patient_id)
        self.family_name.setText(identity.family_name)
        self.given_name.setText(identity.given_name)
        self.birth_date.setText(str(identity.birth_date or ""))
        self.sex.set_value(identity.sex)
        self.issuers.setText(self.tr("Issued by {0}").format(identity.issued_by.replace("&", "&&")))
        self.issuers.setChecked(True)
        self.issuers.setVisible(bool(identity.issuers))

    def _change(self) -> Callable[[], object]:
        patient_id, family, given = (
            each.text().strip() for each in (self.patient_id, self.family_name, self.given_name)
        )
        identity = Identity(patient_id, family, given, typed_date(self.birth_date.text()), self.sex.value())
        library, patient, confirmed_id = self._session.library, self._patient, self._confirmed_id
        if patient and self.issuers.isChecked():
            identity = replace(identity, issuers=joined_issuers(identity, patient.identity))

        def work() -> Patient | _Question | None:
            if patient_id != confirmed_id and not library.patients.with_ids([patient_id]):
                alike = spelled_alike(library, [patient_id]).get(plain_id(patient_id), [])
                if others := [each for each in alike if not patient or each.key != patient.key]:
                    return _Question(identity, others)
            if patient is None:
                return library.patients.add(identity)
            library.patients.edit(patient.key, identity, was=patient.identity)
            return None

        return work

    def _saved(self, result: Patient | _Question | None) -> None:
        if isinstance(result, _Question):
            self._ask(result)
            return
        if result:
            self._session.open_patient(result.key)
        self.accept()

    def _ask(self, question: _Question) -> None:
        self._alike = [each for each in question.others if not each.removed]
        text = alike_question(question.identity, [each.identity for each in question.others])
        if self._patient:
            text += self.tr(" If they are one person, cancel and merge their charts.")
        if not self._alike:
            text += self.tr(" That patient was removed: see Library, Removed items.")
        super()._failed(text)
        self.same_button.setVisible(len(self._alike) == 1 and not self._patient)
        self.other_button.show()

    def _forget_question(self) -> None:
        if self.other_button.isVisible():
            self.problem.clear()
        self.same_button.hide()
        self.other_button.hide()

    def _open_alike(self) -> None:
        self._session.open_patient(self._alike[0].key)
        self.accept()

    def _save_as_another(self) -> None:
        self._confirmed_id = self.patient_id.text().strip()
        self._forget_question()
        self._save()

    def _failed(self, message: str) -> None:
        super()._failed(message)
        if self._patient:
            work = partial(self._session.library.chart, self._patient.key)
            self._session.tasks.run(work, self._catch_up, failed=lambda _: None, owner=self)

    def _catch_up(self, chart: Chart) -> None:
        """Shows someone else's edit in the form, so that saving again cannot undo it unseen."""
        if chart.patient != self._patient:
            self._patient = chart.patient
            self._fill(chart.patient.identity)
