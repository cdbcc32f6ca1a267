"""Chooses the cohort, the models and the eyes of a new round."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from vfdesk.clinic.installed_models import InstalledModels, installed_models
from vfdesk.exams.grading.design import Visits
from vfdesk.exams.identity import Eye
from vfdesk.grading.clinic.candidates import EligibleField, Pool, can_be_graded, gather_pool, select
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.card import CalibratedCard
from vfdesk.widgets.builders import Choice, column, label, named, row
from vfdesk.widgets.cohort_picker import CohortPicker, LimitsPicker
from vfdesk.widgets.session import Session
from vfdesk.widgets.tables import Rows, RowsView


class EyePicker(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.bundles: list[Bundle] = []
        self.pool: Pool | None = None
        self.cohort, self.models = CohortPicker(), named(QListWidget(), self.tr("Models"))
        self.models.setFixedHeight(128)
        self.visits = named(QComboBox(), self.tr("Visits"))
        self.visits.addItems([self.tr("Every visit"), self.tr("First visits"), self.tr("Latest visits")])
        self.eye = Choice[Eye | None](
            self.tr("Eyes"), {None: self.tr("Both eyes")} | {e: e.value for e in Eye}
        )
        columns: dict[str, Callable[[EligibleField], str]] = {
            self.tr("Patient"): lambda candidate: candidate.patient_id,
            self.tr("Eye"): lambda candidate: candidate.eye.value,
            self.tr("Visit"): lambda candidate: str(candidate.when or ""),
        }
        self.cases = RowsView(self.tr("Cases"), Rows(columns), [200, 60])
        self.state = label(role="muted", wrap=True)
        self.limits = LimitsPicker()
        self.cohort.changed.connect(self._gather)
        self.limits.currentIndexChanged.connect(self._gather)
        self.models.itemChanged.connect(self._gather)
        self.visits.currentIndexChanged.connect(self._list)
        self.eye.chosen.connect(self._list)
        self.cases.selectionModel().selectionChanged.connect(self._count)
        titles = [label(text, "strong") for text in (self.tr("&Models"), self.tr("&Eyes"))]
        for title, buddy in zip(titles, (self.models, self.cohort), strict=True):
            title.setBuddy(buddy)
        choices = row(self.cohort, self.visits, self.eye, None)
        self.setLayout(
            column(titles[0], self.models, titles[1], choices, self.limits, self.cases, self.state)
        )
        session.tasks.run(partial(installed_models, session.library), self._show_models, owner=self)

    def _show_models(self, installed: InstalledModels) -> None:
        self.bundles = [each.bundle for each in installed.models if can_be_graded(each.bundle.card)]
        for card in (bundle.card_as(CalibratedCard) for bundle in self.bundles):
            item = QListWidgetItem(
                f"{card.name} · {card.target.scale.value} {card.target.pattern} · {card.evidence.value}"
            )
            item.setCheckState(Qt.CheckState.Unchecked)
            self.models.addItem(item)
        self._gather()

    def _gather(self) -> None:
        ticks = (self.models.item(place).checkState() for place in range(len(self.bundles)))
        bundles = [b for b, tick in zip(self.bundles, ticks, strict=True) if tick == Qt.CheckState.Checked]
        self._session.tasks.cancel("pool")
        self._show_pool(None)
        self.state.setText(self.tr("Reading the cohort…") if bundles else self.tr("Tick one model or more."))
        if bundles:
            work = partial(gather_pool, self._session.library, bundles, self.cohort.table, self.limits.limits)
            self._session.tasks.run(
                work, self._show_pool, failed=self.state.setText, owner=self, channel="pool"
            )

    def _show_pool(self, pool: Pool | None) -> None:
        self.pool = pool
        self._list()

    @property
    def visits_wanted(self) -> Visits:
        return list(Visits)[self.visits.currentIndex()]

    def _list(self) -> None:
        self.cases.rows.set_items(
            select(self.pool.candidates, self.visits_wanted, eye=self.eye.value()) if self.pool else ()
        )
        self.cases.selectAll()
        self._count()

    def _count(self) -> None:
        if self.pool:
            text = self.tr("{0} of {1} cases are selected.")
            text = text.format(len(self.cases.selected_places()), len(self.cases.rows.items))
            for why, count in self.pool.unreliable.items():
                text += self.tr(" Left out, {0}: {1}.").format(why, count)
            if rejected := self.pool.rejected:
                text += self.tr(" Not usable: {0}. {1}").format(len(rejected), rejected[0].message)
            self.state.setText(text)
        self.changed.emit()
