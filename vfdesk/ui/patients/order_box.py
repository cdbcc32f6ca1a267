"""The choice of the patient list's order, and the background work behind it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from vfdesk.widgets.builders import action, tooltip
from vfdesk.widgets.session import Session

if TYPE_CHECKING:
    from vfdesk.follow_up.clinic.worklist.standings import Standing

BY_URGENCY = 1


class OrderBox(QComboBox):
    ranked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.standings: dict[int, Standing] | None = None  # None unless the list goes by a figure
        self._runs = 0
        texts = {
            self.tr("By name"): self.tr("In alphabetical order."),
            self.tr("By urgency"): self.tr("The gravest alert that nobody has marked as seen comes first."),
            self.tr("By measured rate"): self.tr("The fastest measured loss comes first."),
            self.tr("By forecast loss"): self.tr(
                "The largest forecast fall in mean sensitivity comes first."
            ),
            self.tr("By disagreement"): self.tr("The field that the structure explains least comes first."),
        }
        self.addItems(list(texts))
        self.setCurrentIndex(BY_URGENCY)
        self._meanings = list(texts.values())
        self.setAccessibleName(self.tr("Order of the patients"))
        self.addAction(action(self, self.tr("Order of the patients"), self.showPopup, "Ctrl+Shift+F"))
        self.currentIndexChanged.connect(self._choose)
        session.library_changed.connect(self.rank)
        self._choose()

    @property
    def is_by_urgency(self) -> bool:
        return self.currentIndex() == BY_URGENCY

    @property
    def is_by_figure(self) -> bool:
        return self.currentIndex() > BY_URGENCY

    @property
    def is_by_measurement(self) -> bool:
        return self.currentIndex() == BY_URGENCY + 1

    def _choose(self) -> None:
        self.setToolTip(tooltip(f"{self._meanings[self.currentIndex()]} (Ctrl+Shift+F)"))
        self._show(None)
        self.rank()

    def rank(self) -> None:
        session = self._session
        self._runs += 1
        session.tasks.cancel(self)
        if self.is_by_figure:
            from vfdesk.estimates.clinic.photographs import LibraryEstimator
            from vfdesk.follow_up.clinic.worklist.standings import Order, all_standings

            order = list(Order)[self.currentIndex() - BY_URGENCY - 1]
            session.tasks.run_long(
                self.tr("Sorting the patients"),
                partial(all_standings, session.library, session.models.get(LibraryEstimator), order),
                self._show,
                failed=self._fail,
                cancelled=partial(self._stop, self._runs),
                owner=self,
                channel=self,
            )

    def _show(self, standings: "dict[int, Standing] | None") -> None:
        self.standings = standings
        self.ranked.emit()

    def _fail(self, message: str) -> None:
        self._session.complain(message)
        self.setCurrentIndex(0)

    def _stop(self, run: int) -> None:
        """Returns to the order by name after a cancelled run, unless a newer run replaced it.

        A partial order would hide urgent patients.
        """
        if run == self._runs:
            self.setCurrentIndex(0)
