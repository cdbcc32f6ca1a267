"""The choice of how fields are drawn."""

from PySide6.QtWidgets import QComboBox

from vfdesk.plots.fields import FieldStyle


class StyleBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.addItem(self.tr("Shaded"), FieldStyle.VORONOI.value)
        self.addItem(self.tr("Greyscale"), FieldStyle.GREYSCALE.value)
        self.addItem(self.tr("Numbers"), FieldStyle.NUMBERS.value)
        self.setAccessibleName(self.tr("Show fields as"))

    def value(self) -> FieldStyle:
        return FieldStyle(self.currentData())

    def set_value(self, style: FieldStyle) -> None:
        self.setCurrentIndex(self.findData(style.value))
