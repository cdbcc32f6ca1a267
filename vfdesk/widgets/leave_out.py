"""Leaving an examination out, with a reason if it is a field, and taking it back. Both can be undone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QRadioButton, QWidget

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import LeftOutReason
from vfdesk.library.records import Examination, StoredField
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import column, label, open_dialog
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


def toggle_left_out(session: Session, exam: Examination, parent: QWidget) -> None:
    if isinstance(exam, StoredField) and not exam.left_out:
        open_dialog(LeaveOutDialog(session, exam, parent))
    else:
        work = partial(session.library.examinations.set_left_out, exam.key, not exam.left_out)
        session.change(work, lambda _: _offer_undo(session, exam))


def _offer_undo(session: Session, exam: Examination) -> None:
    """`exam` is the examination as it was before the change."""
    if exam.left_out:
        text = QCoreApplication.translate("LeaveOutDialog", "Taken back: {0}, {1}.")
    else:
        text = QCoreApplication.translate("LeaveOutDialog", "Left out: {0}, {1}.")
    reason = exam.reason if isinstance(exam, StoredField) else None
    undo = partial(session.library.examinations.set_left_out, exam.key, exam.left_out, reason)
    session.tell(text.format(exam.eye.value, exam.when), undo)


class LeaveOutDialog(SavingDialog):
    def __init__(self, session: Session, field: StoredField, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._field = field
        self.setWindowTitle(self.tr("Leave a test out"))
        self.setMinimumWidth(400)
        self.reasons = {
            reason: QRadioButton(translated(reason).capitalize())
            for reason in LeftOutReason
            if reason is not LeftOutReason.FALSE_POSITIVES or field.test.is_unreliable
        }
        question = self.tr("Why should the test of {0}, {1} not count?").format(field.eye.value, field.when)
        hint = self.tr("It stays on file, but out of trends, alerts, forecasts, cohorts and grading rounds.")
        self.save_button.setText(self.tr("Leave out"))
        heads = label(question, "strong"), label(hint, "muted", wrap=True)
        self.setLayout(column(*heads, *self.reasons.values(), self.problem, self._buttons(), margin=16))
        self.save_button.setDefault(True)

    def _change(self) -> Callable[[], object]:
        reason = next((reason for reason, option in self.reasons.items() if option.isChecked()), None)
        if reason is None:
            raise RefusalError("A test is left out for a reason", "Choose one")
        return partial(self._session.library.examinations.set_left_out, self._field.key, True, reason)

    def _saved(self, _result: object) -> None:
        _offer_undo(self._session, self._field)
        self.accept()
