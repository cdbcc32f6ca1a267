"""What to train, on what, and from where."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from vfdesk.clinic.training_runs import TrainingChoices
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM, TASKS, VARIANTS, ScreeningRecipe
from vfdesk.perimetry.grids import GRIDS
from vfdesk.subjects.acuity.card import TINY
from vfdesk.subjects.acuity.ui.training_options import AcuityRows
from vfdesk.widgets.builders import label
from vfdesk.widgets.cohort_picker import CohortPicker


class TrainingForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bundles: Sequence[Bundle] = ()
        self.name = QLineEdit(placeholderText=self.tr("such as our-clinic-1"))
        self.task, self.pattern, self.start_from, self.backbone, self.variant = (
            QComboBox() for _ in range(5)
        )
        self.cohort, self.epochs = CohortPicker(), QSpinBox(minimum=1, maximum=500)
        self.summary = label(role="muted", wrap=True)
        self.task.addItems(list(TASKS))
        self.variant.addItems(VARIANTS)
        self.pattern.addItem(self.tr("The commonest"))
        for name in GRIDS:
            self.pattern.addItem(name, name)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for text, widget in (
            (self.tr("&Name"), self.name),
            (self.tr("Tas&k"), self.task),
            ("", self.summary),
            (self.tr("C&ohort"), self.cohort),
            (self.tr("Pattern"), self.pattern),
            (self.tr("Start from"), self.start_from),
            (self.tr("&Backbone"), self.backbone),
            (self.tr("Screening answers"), self.variant),
            (self.tr("Epochs"), self.epochs),
        ):
            form.addRow(text, widget)
            widget.setAccessibleName(text.replace("&", ""))
        self.acuity = AcuityRows(form)
        self.task.currentIndexChanged.connect(self._offer_for_task)
        self.start_from.currentIndexChanged.connect(self._enable)
        self.cohort.changed.connect(self._enable)

    def set_models(self, bundles: Sequence[Bundle]) -> None:
        if [bundle.folder for bundle in bundles] != [bundle.folder for bundle in self._bundles]:
            self._bundles = bundles
            self._offer_for_task()

    def choices(self) -> TrainingChoices:
        start = self.start_from.currentData()
        inherited = next(
            (b.card.architecture.backbone for b in self._bundles if b.folder.name == start), None
        )
        if start == IMAGENET and self.backbone.currentText() == TINY:  # it has no such weights
            start = RANDOM
        return TrainingChoices(
            name=self.name.text(),
            task=self.task.currentText(),
            table=self.cohort.table,
            pattern=self.pattern.currentData(),
            start_from=start,
            backbone=(inherited or self.backbone.currentText()) if self.backbone.count() else None,
            epochs=self.epochs.value(),
            variant=self.variant.currentText() if self.variant.isEnabled() else None,
            acuity=self.acuity.options(),
        )

    def _offer_for_task(self) -> None:
        spec = TASKS[self.task.currentText()]
        self.summary.setText(spec.summary)
        self.epochs.setValue(spec.recipe.epochs)
        self.acuity.offer(spec.kind == "acuity")
        self.backbone.clear()
        self.backbone.addItems(spec.backbones)
        self.start_from.clear()
        for bundle in self._bundles:
            # Whatever starts from simulated weights would be simulated evidence.
            if (
                spec.can_start_from(bundle.card.architecture)
                and bundle.card.evidence is not Evidence.SIMULATED
            ):
                self.start_from.addItem(self.tr("The model {0}").format(bundle.card.name), bundle.folder.name)
        if spec.backbones:
            self.start_from.addItem(self.tr("ImageNet weights (downloads them)"), IMAGENET)
        if spec.has_network and not spec.adds_a_head:
            self.start_from.addItem(self.tr("Random weights"), RANDOM)
        if spec.recipe.backbone == TINY:  # as on the command line
            self.start_from.setCurrentIndex(self.start_from.findData(RANDOM))
            self.backbone.setCurrentText(TINY)
        self._enable()

    def _enable(self) -> None:
        if self.start_from.currentData() == IMAGENET and self.backbone.currentText() == TINY:
            self.backbone.setCurrentIndex(0)
        self.backbone.setEnabled(
            self.backbone.count() > 0 and self.start_from.currentData() in (IMAGENET, RANDOM)
        )
        self.variant.setEnabled(isinstance(TASKS[self.task.currentText()].recipe, ScreeningRecipe))
        has_network = TASKS[self.task.currentText()].has_network
        takes_fields = has_network and self.task.currentText() != "acuity" and not self.variant.isEnabled()
        self.pattern.setEnabled(takes_fields and self.cohort.table is None)
        for widget in (self.start_from, self.epochs):
            widget.setEnabled(has_network)
