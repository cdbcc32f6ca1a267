"""The installed models: their cards, their evaluation and adoption, and training."""

from functools import partial
from html import escape

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QMessageBox, QTabWidget, QTextBrowser

from vfdesk.clinic.adopting import unadopt
from vfdesk.clinic.installed_models import InstalledModels, ListedModel, installed_models
from vfdesk.clinic.model_text.card import card_facts, card_figures
from vfdesk.library.documents import ShownSetting
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import RELEASED
from vfdesk.ui.models.clinic_view import ClinicView
from vfdesk.ui.models.evaluation_view import EvaluationView
from vfdesk.ui.models.figures import figures_html
from vfdesk.ui.models.training_view import TrainingView
from vfdesk.widgets.builders import button, column, container, label, named, row
from vfdesk.widgets.file_dialogs import confirm
from vfdesk.widgets.session import Session
from vfdesk.widgets.workspace import Workspace


class CardView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Model card"))
        self.document().setDocumentMargin(14)

    def show_card(self, bundle: Bundle) -> None:
        card = bundle.card
        facts = "".join(
            f"<tr><td style='padding: 2px 16px 2px 0'><b>{name.replace(' ', '&nbsp;')}</b></td>"
            f"<td style='padding: 2px 0'>{escape(text)}</td></tr>"
            for name, text in card_facts(card)
        )
        limits = "".join(f"<li>{escape(limit)}</li>" for limit in card.limits)
        limits_title, figures_title = self.tr("Limits"), self.tr("Figures")
        self.setHtml(
            f"<h2>{escape(card.name)} {escape(card.version)}</h2><table>{facts}</table>"
            + (f"<h3>{limits_title}</h3><ul>{limits}</ul>" if limits else "")
            + f"<h3>{figures_title}</h3>{figures_html(bundle.kind, card_figures(card))}"
        )


class ModelsWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.bundles: list[Bundle] = []
        self._shown = ShownSetting(RELEASED)
        self._listed: list[ListedModel] = []
        self.list = named(QListWidget(), self.tr("Installed models"))
        self.list.setSpacing(3)
        self.in_use = label(role="muted", wrap=True)
        self.undo = button(self.tr("Undo this adoption"), self._unadopt_selected)
        self.undo_all = button(self.tr("Go back to the released models"), self._unadopt_all)
        self.card, self.evaluation, self.training = CardView(), EvaluationView(session), TrainingView(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(container(column(self.card, margin=6)), self.tr("Card"))
        self.tabs.addTab(self.evaluation, self.tr("Evaluate"))
        self.tabs.addTab(self.training, self.tr("Train"))
        self.clinic = ClinicView(session)
        self.tabs.addTab(self.clinic, self.tr("In this clinic"))
        sidebar = container(column(self.list, self.in_use, self.undo, self.undo_all, margin=8), "sidebar")
        sidebar.setFixedWidth(250)
        self.setLayout(row(sidebar, column(self.tabs, margin=6), spacing=0))
        self.list.currentRowChanged.connect(self._show_model)
        session.library_changed.connect(self._reload_if_shown)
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

    def _reload_if_shown(self) -> None:
        if self.isVisible():
            self._reload()

    def _reload(self, select: str = "") -> None:
        work = partial(installed_models, self.session.library)
        self.session.tasks.run(work, partial(self._show_installed, select), owner=self, channel="models")

    def _show_installed(self, select: str, installed: InstalledModels) -> None:
        bundles, shown = [model.bundle for model in installed.models], self._selected()
        if select:
            places = (place for place, bundle in enumerate(bundles) if bundle.folder.name == select)
        else:
            places = (p for p, bundle in enumerate(bundles) if shown and bundle.stamp == shown.bundle.stamp)
        self.list.setCurrentRow(-1)
        self.list.clear()
        self.training.form.set_models(installed.on_this_computer)
        self.bundles, self._listed, self._shown = bundles, installed.models, ShownSetting(installed.serving)
        self.list.addItems([f"{model.bundle.card.name}\n{self._marks(model)}" for model in self._listed])
        self.list.setCurrentRow(next(places, 0))
        adopted = [
            self.tr("{0} serves for {1}, adopted {2}.").format(each.name, each.duty, each.note)
            for each in installed.serving.adopted
        ]
        self.in_use.setText("\n".join(adopted) or self.tr("No model is adopted, so the released ones serve."))
        self.undo_all.setVisible(bool(adopted))
        if installed.damaged:
            self.session.complain(" ".join(installed.damaged))

    def _marks(self, model: ListedModel) -> str:
        if model.adoption:
            origin = self.tr("adopted") if model.serves else self.tr("adopted before")
        else:
            origin = self.tr("released") if model.bundle.is_released else self.tr("trained here")
        return " · ".join([origin, model.bundle.card.evidence.value, *[self.tr("serves")] * model.serves])

    def _selected(self) -> ListedModel | None:
        return self._listed[place] if (place := self.list.currentRow()) >= 0 else None

    def _show_model(self) -> None:
        model = self._selected()
        self.undo.setVisible(bool(model and model.serves and model.adoption))
        if model:
            self.card.show_card(model.bundle)
            self.evaluation.show_model(model.bundle)

    def _unadopt_selected(self) -> None:
        if (model := self._selected()) and model.adoption:
            self._unadopt(model.adoption.duty)

    def _unadopt_all(self) -> None:
        question = self.tr("Undo every adoption, on all workstations? The models stay in the library.")
        confirm(self, question, self.tr("Undo all"), partial(self._unadopt, None))

    def _unadopt(self, duty: str | None) -> None:
        self.session.change(partial(unadopt, self.session.library, duty, self._shown))
