"""Sending the open patient's report, once the user has seen whom the PACS knows under that ID."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget
from shiboken6 import isValid

from vfdesk.library.records import Chart
from vfdesk.library.signed_reports import SignedReport
from vfdesk.pacs.clinic.settings import Settings, load_settings
from vfdesk.paper.scope import report_scope
from vfdesk.progress import Progress
from vfdesk.widgets.builders import button, column, label, named, row, say
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import TaskProgress


class SendDialog(QDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._chart = session, chart
        self._settings = Settings()
        self.setWindowTitle(self.tr("Send the report to the PACS"))
        self.setMinimumSize(600, 300)
        who = (
            label(chart.patient.title, "heading", wrap=True),
            label(chart.patient.details, "muted", wrap=True),
        )
        self.report = named(QComboBox(), self.tr("The report to send"))
        self.report.addItem(self.tr("A new report of {0}, not signed").format(session.when))
        self.message = label(wrap=True)
        self.confirm = QCheckBox(self.tr("I have checked: &file it under this ID"))
        self.confirm.hide()
        caution = label(self.tr("What is sent cannot be taken back from here."), "muted")
        self.send_button = button(self.tr("&Send"), self._send, primary=True)
        self.send_button.setEnabled(False)
        foot = row(
            TaskProgress(session.tasks), None, button(self.tr("Cancel"), self.reject), self.send_button
        )
        self.setLayout(column(*who, self.report, self.message, self.confirm, None, caution, foot, margin=16))
        self.confirm.toggled.connect(self.send_button.setEnabled)
        self.finished.connect(lambda: session.tasks.cancel(self))
        session.tasks.run_long(
            self.tr("Asking the PACS"),
            self._check,
            self._checked,
            failed=self._warn,
            cancelled=self.reject,
            owner=self,
            channel=self,
        )

    def _check(self, progress: Progress) -> tuple[Settings, str, list[SignedReport]]:
        from vfdesk.pacs.clinic.storing import identity_doubt

        settings, patient = load_settings(), self._chart.patient
        signed = [each for each in self._session.library.signed_reports.of(patient.key) if not each.replaced]
        return settings, identity_doubt(settings, patient.identity, progress), signed

    def _checked(self, result: tuple[Settings, str, list[SignedReport]]) -> None:
        self._settings, doubt, signed = result
        for signature in (report.signature for report in signed):
            text = self.tr("{0}, signed on {1} by {2}")
            day = signature.signed_at.date()
            self.report.addItem(text.format(signature.edition, day, signature.signer), signature.number)
        self.report.setCurrentIndex(min(len(signed), 1))  # the newest that is signed
        self.message.setText(self.tr("{0} knows the same person under this ID.").format(self._settings.pacs))
        if doubt:
            self._warn(doubt)
        self.confirm.setVisible(bool(doubt))
        self.send_button.setEnabled(not doubt)

    def _warn(self, text: str) -> None:
        say(self.message, text, "warning")

    def _send(self) -> None:
        session, settings, number = self._session, self._settings, self.report.currentData()
        shown = (self._chart, session.when, session.preferred, session.field_style)

        def work(progress: Progress) -> None:
            from vfdesk.pacs.reports.sending import fresh_report, send_report, signed_report

            if number is None:
                document = fresh_report(report_scope(session.models, *shown, progress))
            else:
                document = signed_report(session.library, self._chart.patient, number)
            progress(0, 0)
            send_report(session.library, settings, document, progress)

        stopped = self.tr("Sending was stopped. The audit trail says whether the report had left.")

        def cancelled() -> None:
            session.complain(stopped)
            if isValid(self):
                self.reject()

        self.send_button.setEnabled(False)
        self.confirm.setEnabled(False)
        session.tasks.run_long(
            self.tr("Sending"), work, self._sent, failed=self._not_sent, cancelled=cancelled, channel=self
        )

    def _sent(self, _result: None) -> None:
        self._session.tell(self.tr("{0} has stored the report.").format(self._settings.pacs))
        self.accept()

    def _not_sent(self, message: str) -> None:
        self._warn(message)
        self.send_button.setEnabled(True)
