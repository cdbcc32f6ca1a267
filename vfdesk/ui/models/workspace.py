"""The installed models: their cards, their evaluation, and training."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QMessageBox, QTabWidget

from vfdesk.clinic.validating import Installed, installed_models, use_released
from vfdesk.inference.bundle import Bundle
from vfdesk.library.documents import Shown
from vfdesk.ui.models.card_view import CardView
from vfdesk.ui.models.evaluation_view import EvaluationView
from vfdesk.ui.models.training_view import TrainingView
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import button, column, holding, label, named, row
from vfdesk.ui.workspace import Workspace


class ModelsWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.bundles: list[Bundle] = []
        self._shown = Shown(set[str]())
        self.list = named(QListWidget(), self.tr("Installed models"))
        self.list.setSpacing(3)
        self.in_use = label(role="muted", wrap=True)
        self.automatic = button(self.tr("Go back to the released models"), self._use_released)
        self.card, self.evaluation, self.training = CardView(), EvaluationView(session), TrainingView(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(holding(column(self.card, margin=6)), self.tr("Card"))
        self.tabs.addTab(self.evaluation, self.tr("Evaluate"))
        self.tabs.addTab(self.training, self.tr("Train"))
        sidebar = holding(column(self.list, self.in_use, self.automatic, margin=8), "sidebar")
        sidebar.setFixedWidth(250)
        self.setLayout(row(sidebar, column(self.tabs, margin=6), spacing=0))
        self.list.currentRowChanged.connect(self._show_model)
        self.evaluation.default_changed.connect(self._reload)
        self.training.trained.connect(self._reload)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reload()

    def may_close(self) -> bool:
        if self.training.process.is_running:
            question = self.tr("A model is being trained. Stop it and close? It can be resumed later.")
            if QMessageBox.question(self, "vfdesk", question) != QMessageBox.StandardButton.Yes:
                return False
            self.training.halt()
        return True

    def _reload(self, select: str = "") -> None:
        work = partial(installed_models, self.session.library)
        self.session.tasks.run(work, partial(self._show_installed, select), owner=self, channel="models")

    def _show_installed(self, select: str, installed: Installed) -> None:
        if not select and self.list.currentRow() >= 0:
            select = self.bundles[self.list.currentRow()].folder.name
        self.list.setCurrentRow(-1)
        self.list.clear()
        self.bundles, names = installed.bundles, [bundle.folder.name for bundle in installed.bundles]
        defaults = list(filter(None, (installed.default, *installed.adopted)))
        self._shown = Shown(set(defaults))
        for name, bundle in zip(names, self.bundles, strict=True):
            origin = self.tr("released") if bundle.is_released else self.tr("trained here")
            marks = [origin, bundle.card.evidence.value, *[self.tr("default")] * (name in defaults)]
            self.list.addItem(f"{bundle.card.name}\n{' · '.join(marks)}")
        self.list.setCurrentRow(names.index(select) if select in names else 0)
        self.training.form.set_models(self.bundles)
        self.automatic.setVisible(bool(defaults))
        best = self.tr("the best released model for the inputs at hand")
        self.in_use.setText(self.tr("Estimates come from {0}.").format(installed.default or best))
        if installed.damaged:
            self.session.complain(" ".join(installed.damaged))

    def _show_model(self, place: int) -> None:
        if place >= 0:
            self.card.show_card(self.bundles[place].card)
            self.evaluation.show_model(self.bundles[place])

    def _use_released(self) -> None:
        self.session.change(
            partial(use_released, self.session.library, self._shown), lambda _: self._reload()
        )
