"""Choosing a de-identified export, with what it keeps and drops in view."""

from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtWidgets import QCheckBox, QDialog, QRadioButton, QWidget

from vfdesk.clinic.deidentifying.charts import FIRST_VISIT
from vfdesk.clinic.deidentifying.privacy import Privacy
from vfdesk.library.records import Chart
from vfdesk.widgets.builders import button, column, label, row


class ImagesBox(QCheckBox):
    """The question about images, asked alike wherever an export is de-identified."""

    def __init__(self) -> None:
        super().__init__()
        self.setText(self.tr("With &images: I saw no writing on them"))
        self.setToolTip(
            self.tr(
                "Some cameras write the name into the picture.\n"
                "vfdesk blackens what lies outside the retina,\n"
                "but cannot find writing on the retina or on a scan."
            )
        )


class Export(Enum):
    FOLDER = auto()
    TABLE = auto()
    DICOM = auto()
    VALUES = auto()


class DeidentifyDialog(QDialog):
    def __init__(
        self, chart: Chart, code: str, chosen: Callable[[Export, Privacy], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._chosen = chosen
        self.setWindowTitle(self.tr("Export de-identified"))
        self.setMinimumWidth(500)
        self.kinds = {
            Export.FOLDER: QRadioButton(self.tr("A &folder for research, with every examination")),
            Export.TABLE: QRadioButton(self.tr("Measured fields as a &table")),
            Export.DICOM: QRadioButton(self.tr("Measured fields as &DICOM")),
            Export.VALUES: QRadioButton(self.tr("The report's &values")),
        }
        self.kinds[Export.FOLDER].setChecked(True)
        for kind in (Export.TABLE, Export.DICOM):
            self.kinds[kind].setEnabled(bool(chart.fields))
        self.images = ImagesBox()
        self.kinds[Export.FOLDER].toggled.connect(self.images.setEnabled)
        explanation = self.tr(
            "The code {0} stands for {1}. Dates are moved, as if the first visit had been on {2}. "
            "The name, ID, birth date, file names and all free text are left out. Age and sex stay.\n\n"
            "For a PDF, tick De-identified under File, Report."
        ).format(code, chart.patient.title, FIRST_VISIT)
        self.export_button = button(self.tr("Export…"), self._export, primary=True)
        buttons = row(None, button(self.tr("Cancel"), self.reject), self.export_button)
        folder, *others = self.kinds.values()
        images = row(self.images)
        images.insertSpacing(0, 22)
        self.setLayout(column(label(explanation, wrap=True), folder, images, *others, buttons, margin=16))
        self.export_button.setDefault(True)

    def _export(self) -> None:
        kind = next(kind for kind, option in self.kinds.items() if option.isChecked())
        privacy = Privacy.of(deidentify=True, with_images=kind is Export.FOLDER and self.images.isChecked())
        self.accept()
        self._chosen(kind, privacy)
