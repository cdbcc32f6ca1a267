"""The row of the training form that only the screening tasks have."""

from PySide6.QtCore import QCoreApplication

from vfdesk.declarations import OptionRow
from vfdesk.subjects.screening.card import VARIANTS


def option_rows() -> list[OptionRow]:
    return [OptionRow("variant", QCoreApplication.translate("TrainingForm", "Screening answers"), VARIANTS)]
