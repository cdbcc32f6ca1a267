"""A patient's alerts in full, each of which can be marked as seen."""

import datetime as dt
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.follow_up.clinic.overview.eyes import whole_summaries
from vfdesk.follow_up.clinic.worklist.attention import PatientAlert, mark_seen
from vfdesk.follow_up.clinic.worklist.catching_up import patient_alerts
from vfdesk.library.records import Chart
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import button, column, label, row
from vfdesk.widgets.page_layouts import scroll_area
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session


class AlertsDialog(SavingDialog):
    def __init__(self, session: Session, chart: Chart, parent: QWidget) -> None:
        super().__init__(session, parent)
        self._patient_key = chart.patient.key
        self.setWindowTitle(self.tr("Alerts"))
        self.resize(620, 460)
        self.ticks: dict[PatientAlert, QCheckBox] = {}
        self._list = column(None, spacing=10, margin=8)
        self._hint = label(self.tr("Looking for alerts…"), "muted", wrap=True)
        self.all_button = button(self.tr("Mark &all as seen"), self._see_all)
        self.all_button.setEnabled(False)
        who = label(chart.patient.name_and_details, "strong", wrap=True)
        listed = scroll_area(self.tr("Alerts"), self._list)
        self.setLayout(
            column(who, self._hint, listed, self.problem, self._buttons(self.all_button), margin=16)
        )
        estimator = session.models.get(LibraryEstimator)
        session.tasks.run(
            lambda: patient_alerts(whole_summaries(estimator, chart, dt.date.today())),
            self._show,
            failed=self._failed,
            owner=self,
        )

    def _show(self, alerts: tuple[PatientAlert, ...]) -> None:
        hint = self.tr("Tick those that you have seen. New data raises an alert again.")
        self._hint.setText(hint if alerts else self.tr("This patient has no alert."))
        self.all_button.setEnabled(bool(alerts))
        for place, each in enumerate(alerts):
            title = f"{translated(each.alert.code.label)} {each.eye_text}".strip()
            tick = self.ticks[each] = QCheckBox(self.tr("Seen"))
            tick.setAccessibleName(self.tr("Seen: {0}").format(title))
            tick.setChecked(each.alert.seen)
            words = column(label(title, "strong"), label(translated(each.alert.text), wrap=True), spacing=1)
            line = row(words)
            line.setStretch(0, 1)
            line.addWidget(tick, 0, Qt.AlignmentFlag.AlignTop)
            self._list.insertLayout(place, line)

    def _see_all(self) -> None:
        for tick in self.ticks.values():
            tick.setChecked(True)
        self._save()

    def _change(self) -> Callable[[], object]:
        changed = [each for each, tick in self.ticks.items() if tick.isChecked() != each.alert.seen]
        return partial(self._mark, changed)

    def _mark(self, changed: list[PatientAlert]) -> None:
        library = self._session.library
        with library.as_one_change():
            for each in changed:
                mark_seen(library, self._patient_key, [each], not each.alert.seen)
