"""A visit's pressures, with the targets and the next review."""

import datetime as dt
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic import care
from vfdesk.clinic.typed import typed_number
from vfdesk.clinic.typed_care import care_visit, save_care, typed_review
from vfdesk.errors import RefusalError
from vfdesk.exams.history import History, IopMethod
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart, time_order
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import column, label, named, row
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


def usual_visit_text(chart: Chart) -> str:
    """Today, unless the chart has no dates."""
    visits = chart.visits()
    return str(visits[-1] if visits and visits[-1].date is None else dt.date.today())


class PressureDialog(SavingDialog):
    """Enters a visit's pressures and plan. An earlier visit's can be corrected or cleared too."""

    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._chart = chart
        self.setWindowTitle(self.tr("IOP and plan"))
        self.setMinimumWidth(460)
        self.when = QComboBox(editable=True)
        earlier = sorted({when for _, when in chart.histories}, key=time_order, reverse=True)
        self.when.addItems(list(dict.fromkeys([usual_visit_text(chart), *map(str, earlier)])))
        self.iop = {eye: named(QLineEdit(), self.tr("IOP of {0}").format(eye.value)) for eye in Eye}
        self.target = {eye: named(QLineEdit(), self.tr("Target of {0}").format(eye.value)) for eye in Eye}
        for eye in Eye:
            if targets := care.targets(chart, eye):
                self.target[eye].setPlaceholderText(self.tr("stays {0:g}").format(targets[-1].mmhg))
        self._methods = [None, *IopMethod]
        self.method = QComboBox()
        self.method.addItems([self.tr("not stated"), *(translated(each.value) for each in IopMethod)])
        self._method_chosen = False
        self.method.activated.connect(lambda: setattr(self, "_method_chosen", True))
        self.review = QLineEdit(placeholderText=self.tr("a date, or 6 months"))
        form = QFormLayout()
        form.addRow(self.tr("&Visit"), self.when)
        form.addRow(self.tr("IOP, mmHg"), row(*self._by_eye(self.iop)))
        form.addRow(self.tr("&Method"), self.method)
        form.addRow(self.tr("Target, mmHg"), row(*self._by_eye(self.target)))
        form.addRow(self.tr("Next &review"), self.review)
        who = label(chart.patient.name_and_details, "strong", wrap=True)
        self.setLayout(column(who, form, self.problem, self._buttons(), margin=16))
        self.save_button.setDefault(True)
        self.when.currentTextChanged.connect(self._show_saved)
        self._show_saved()
        self.iop[Eye.RIGHT].setFocus()

    def _by_eye(self, edits: dict[Eye, QLineEdit]) -> list[QWidget]:
        return [widget for eye, edit in edits.items() for widget in (label(eye.value), edit)]

    def _saved_at_visit(self) -> dict[Eye, History]:
        with suppress(RefusalError):  # a date that is still being typed
            when = care_visit(self._chart, self.when.currentText())
            return {eye: self._chart.histories.get((eye, when), History()) for eye in Eye}
        return dict.fromkeys(Eye, History())

    def _show_saved(self) -> None:
        """Shows what the chosen visit holds, without overwriting what has been typed."""
        saved = self._saved_at_visit()
        texts = {self.review: str(min(filter(None, (h.next_review for h in saved.values())), default=""))}
        for eye, history in saved.items():
            for edit, mmhg in (
                (self.iop[eye], history.iop_mmhg),
                (self.target[eye], history.target_iop_mmhg),
            ):
                texts[edit] = "" if mmhg is None else f"{mmhg:g}"
        for edit, text in texts.items():
            if not edit.isModified():
                edit.setText(text)
        if not self._method_chosen:
            method = next((history.iop_method for history in saved.values() if history.iop_method), None)
            self.method.setCurrentIndex(self._methods.index(method))

    def _change(self) -> Callable[[], object]:
        when, histories = care_visit(self._chart, self.when.currentText()), self._saved_at_visit()
        review, chosen = typed_review(self.review.text(), when), self._methods[self.method.currentIndex()]
        for eye, saved in histories.items():
            mmhg = typed_number(self.iop[eye].text())
            method = chosen if self._method_chosen or saved.iop_mmhg is None else saved.iop_method
            histories[eye] = replace(
                saved,
                iop_mmhg=mmhg,
                iop_method=None if mmhg is None else method,
                target_iop_mmhg=typed_number(self.target[eye].text()),
                next_review=review,
            )
        return partial(save_care, self._session.library, self._chart, when, histories)
