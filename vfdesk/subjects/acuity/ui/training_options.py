"""The rows of the training form that only the task `acuity` has."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QComboBox, QFormLayout

from vfdesk.subjects.acuity.card import FRAME_FUSIONS, FUSIONS, subset_key, subsets_of
from vfdesk.subjects.acuity.results import INPUTS, inputs_text
from vfdesk.subjects.acuity.training.options import AcuityOptions


class AcuityRows:
    def __init__(self, form: QFormLayout) -> None:
        self._form = form
        self.inputs, self.frame_fusion, self.fusion = self._boxes = QComboBox(), QComboBox(), QComboBox()
        self.inputs.addItem(QCoreApplication.translate("TrainingForm", "All that the cohort has"), "")
        for subset in reversed(subsets_of(INPUTS)):
            self.inputs.addItem(inputs_text(subset), subset_key(subset))
        self.inputs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.frame_fusion.addItems(FRAME_FUSIONS)
        self.fusion.addItems(FUSIONS)
        texts = (
            QCoreApplication.translate("TrainingForm", "&Inputs"),
            QCoreApplication.translate("TrainingForm", "Fuse B-scans b&y"),
            QCoreApplication.translate("TrainingForm", "F&use inputs by"),
        )
        for text, box in zip(texts, self._boxes, strict=True):
            form.addRow(text, box)
            box.setAccessibleName(text.replace("&", ""))
        self.offer(False)

    def offer(self, offered: bool) -> None:
        self._offered = offered
        for box in self._boxes:
            self._form.setRowVisible(box, offered)

    def options(self) -> AcuityOptions:
        if not self._offered:
            return AcuityOptions()
        inputs = tuple(filter(None, self.inputs.currentData().split("+")))
        return AcuityOptions(inputs, self.fusion.currentText(), self.frame_fusion.currentText())
