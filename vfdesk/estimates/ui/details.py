"""The lines under an eye's estimate: the verdict, the findings, and a button for the details."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate_wording import finding_facts
from vfdesk.exams.identity import Eye
from vfdesk.exams.verdict import Verdict
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import button, column, label, open_dialog, row, say


class EstimateDetails(QWidget):
    def __init__(self, eye: Eye) -> None:
        super().__init__()
        self._eye = eye
        self.about: dict[str, str] = {}
        self.verdict, self.findings, self.caveat = (label(wrap=True) for _ in range(3))
        self.about_button = button(self.tr("About this estimate"), self._show_about)
        for each in (self.findings, self.caveat, self.about_button):
            each.setProperty("small", True)
        self.setLayout(row(column(self.verdict, self.findings, self.caveat, spacing=0), self.about_button))
        layout = self.layout()
        assert layout is not None
        layout.setAlignment(self.about_button, Qt.AlignmentFlag.AlignTop)
        self.about_button.setFixedWidth(self.about_button.sizeHint().width())
        self.clear()

    def clear(self) -> None:
        """The room for two lines stays, so that the fields hardly move when an estimate arrives."""
        self.about = {}
        self.verdict.hide()
        self.about_button.hide()
        for line in (self.findings, self.caveat):
            line.setText(" ")

    def show_estimate(
        self, analysed: AnalysedEstimate, about: dict[str, str], verdict: Verdict | None
    ) -> None:
        self.about = about
        self.about_button.show()
        self.verdict.setVisible(verdict is not None)
        if verdict:
            said = " ".join(map(translated, filter(None, (verdict.sentence, verdict.advice))))
            say(self.verdict, f"{self._eye.value}  {said}", "warning" if verdict.disagrees else "strong")
        facts = "  ·  ".join(
            f"{translated(name)}: {translated(text)}" for name, text in finding_facts(analysed)
        )
        say(self.findings, self.tr("{0} estimate  ·  {1}").format(self._eye.value, facts))
        say(self.caveat, translated(analysed.notes[0]), "warning" if analysed.estimate.notes else "muted")

    def _show_about(self) -> None:
        dialog, form = QDialog(self), QFormLayout()
        dialog.setWindowTitle(self.tr("About this estimate of {0}").format(self._eye.value))
        dialog.setMinimumWidth(620)
        for name, text in self.about.items():
            form.addRow(label(translated(name), "muted"), label(translated(text), wrap=True))
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(dialog.reject)
        dialog.setLayout(column(form, close, margin=16))
        open_dialog(dialog)
