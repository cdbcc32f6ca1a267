"""What to train, on what, and from where."""

from collections.abc import Sequence
from pkgutil import resolve_name

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from vfdesk.clinic.training_runs import TrainingChoices
from vfdesk.declarations import OptionRow
from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.architecture import TINY
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.model_kind import ModelKind, kind_of_task, model_kinds, task_names
from vfdesk.modelling.training.recipe import IMAGENET, RANDOM
from vfdesk.perimetry.grids import GRIDS
from vfdesk.widgets.builders import label
from vfdesk.widgets.cohort_picker import CohortPicker, LimitsPicker


class TrainingForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bundles: Sequence[Bundle] = ()
        self.name = QLineEdit(placeholderText=self.tr("such as our-clinic-1"))
        self.task, self.pattern, self.start_from, self.backbone = (QComboBox() for _ in range(4))
        self.cohort, self.epochs = CohortPicker(), QSpinBox(minimum=1, maximum=500)
        self.limits = LimitsPicker()
        self.summary = label(role="muted", wrap=True)
        self.task.addItems(task_names())
        self.pattern.addItem(self.tr("The commonest"))
        for name in GRIDS:
            self.pattern.addItem(name, name)
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        for text, widget in (
            (self.tr("&Name"), self.name),
            (self.tr("Tas&k"), self.task),
            ("", self.summary),
            (self.tr("C&ohort"), self.cohort),
            (self.tr("Reliability"), self.limits),
            (self.tr("Pattern"), self.pattern),
            (self.tr("Start from"), self.start_from),
            (self.tr("&Backbone"), self.backbone),
            (self.tr("Epochs"), self.epochs),
        ):
            self._add_row(text, widget)
        self.options: dict[str, QComboBox] = {}  # every kind's own, of which the chosen task's are shown
        for rows in dict.fromkeys(kind.form_rows for kind in model_kinds() if kind.form_rows):
            for each in resolve_name(rows)():
                self._add_option(each)
        self.task.currentIndexChanged.connect(self._offer_for_task)
        self.start_from.currentIndexChanged.connect(self._enable)
        self.cohort.changed.connect(self._enable)

    @property
    def kind(self) -> ModelKind:
        return kind_of_task(self.task.currentText())

    def _add_row(self, text: str, widget: QWidget) -> None:
        self._form.addRow(text, widget)
        widget.setAccessibleName(text.replace("&", ""))

    def _add_option(self, option: OptionRow) -> None:
        box = self.options[option.name] = QComboBox()
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for choice in option.choices:
            box.addItem(option.texts.get(choice, choice), choice)
        self._add_row(option.label, box)
        self._form.setRowVisible(box, False)

    def _own_options(self) -> dict[str, QComboBox]:
        return {each.name: self.options[each.name] for each in self.kind.options if each.name in self.options}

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
            reliability=self.limits.limits,
            start_from=start,
            backbone=(inherited or self.backbone.currentText()) if self.backbone.count() else None,
            epochs=self.epochs.value(),
            options={
                name: box.currentData() for name, box in self._own_options().items() if box.currentData()
            },
        )

    def _offer_for_task(self) -> None:
        kind, spec = self.kind, self.kind.tasks[self.task.currentText()]
        self.summary.setText(spec.summary)
        self.epochs.setValue(spec.recipe.epochs)
        for name, box in self.options.items():
            self._form.setRowVisible(box, name in self._own_options())
        self.backbone.clear()
        self.backbone.addItems(kind.backbones)
        self.start_from.clear()
        for bundle in self._bundles:
            # Whatever starts from simulated weights would be simulated evidence.
            if (
                kind.can_start_from(spec, bundle.card.architecture)
                and bundle.card.evidence is not Evidence.SIMULATED
            ):
                self.start_from.addItem(self.tr("The model {0}").format(bundle.card.name), bundle.folder.name)
        if kind.backbones:
            self.start_from.addItem(self.tr("ImageNet weights (downloads them)"), IMAGENET)
        if kind.has_network and not kind.builds_on:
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
        self.pattern.setEnabled(self.kind.estimates_field and self.cohort.table is None)
        for widget in (self.start_from, self.epochs):
            widget.setEnabled(self.kind.has_network)
