"""Asks which chart to merge into the open one, and shows first where the two disagree."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from vfdesk.exams.identity import Identity
from vfdesk.library.records import Patient
from vfdesk.safekeeping.clinic.merging import MergePlan, merge, plan_merge, unmerge
from vfdesk.safekeeping.ui.work_dialog import WorkDialog
from vfdesk.widgets.builders import button, container, label, row
from vfdesk.widgets.session import Session


class MergeDialog(WorkDialog):
    def __init__(self, session: Session, kept: Patient, parent: QWidget) -> None:
        super().__init__(session, self.tr("Merge two charts of one person"), parent)
        self._kept, self._last_merged = kept, ""
        self._plan: MergePlan | None = None
        self.other_id = QLineEdit()
        self.who = label(role="strong", wrap=True)
        self.conflicts, self.consequences = label(role="warning", wrap=True), label(wrap=True)
        self.confirmed = QCheckBox(self.tr("I have &checked that both charts are one person's"))
        self.merge_button = button(self.tr("&Merge"), self._merge, primary=True)
        self.undo_button = button(self.tr("&Undo that merge"), self._undo)
        self._earlier = label(role="muted", wrap=True)
        self._undoing = container(row(self._earlier, self.undo_button))
        self._earlier.setMinimumWidth(440)
        form = QFormLayout()
        form.addRow(self.tr("Stays"), label(f"{kept.title} · {kept.details}", "strong", wrap=True))
        form.addRow(self.tr("The other chart's &ID"), self.other_id)
        form.addRow(self.tr("Goes"), self.who)
        self.ask((form, self.conflicts, self.confirmed, self.consequences, self._undoing), self.merge_button)
        self.resize(680, 420)
        self._undoing.hide()
        self.other_id.textChanged.connect(self._preview)
        self.confirmed.toggled.connect(self._refresh)
        earlier = partial(session.library.patients.merged_into, kept.key)
        session.tasks.run(earlier, self._show_earlier, owner=self)
        self._preview()
        self.other_id.setFocus()

    def _show_earlier(self, merged: list[Identity]) -> None:
        if merged:
            self._last_merged = merged[0].patient_id
            who = " ".join(filter(None, (merged[0].patient_id, merged[0].name)))
            self._earlier.setText(self.tr("Last merged into this chart: {0}").format(who))
            self._undoing.show()

    def _preview(self) -> None:
        self.session.tasks.cancel(self)
        self._show_refusal("")
        if other_id := self.other_id.text().strip():
            work = partial(plan_merge, self.session.library, other_id, self._kept.identity.patient_id)
            self.session.tasks.run(work, self._show_plan, failed=self._show_refusal, owner=self, channel=self)

    def _show_plan(self, plan: MergePlan) -> None:
        self._plan = plan
        self.who.setText(f"{plan.old.title} · {plan.old.details}")
        self.conflicts.setText("\n".join(plan.conflicts))
        self.consequences.setText("\n".join(plan.consequences))
        self._refresh()

    def _show_refusal(self, message: str) -> None:
        self._plan = None
        self.who.clear()
        self.conflicts.setText("")
        self.consequences.setText(message)
        self.confirmed.setChecked(False)
        self._refresh()

    def _refresh(self) -> None:
        disagree = bool(self._plan and self._plan.conflicts)
        self.confirmed.setVisible(disagree)
        self.merge_button.setEnabled(self._plan is not None and (not disagree or self.confirmed.isChecked()))

    def _merge(self) -> None:
        if plan := self._plan:
            self.start(self.tr("Merging"), lambda _: merge(self.session.library, plan))

    def _undo(self) -> None:
        self.start(self.tr("Undoing the merge"), lambda _: unmerge(self.session.library, self._last_merged))
