"""The rows of the training form that only the task `acuity` has."""

from PySide6.QtCore import QCoreApplication

from vfdesk.declarations import OptionRow
from vfdesk.subjects.acuity.card import FRAME_FUSIONS, FUSIONS, subsets_of
from vfdesk.subjects.acuity.results import INPUTS, inputs_text


def option_rows() -> list[OptionRow]:
    inputs = {"": QCoreApplication.translate("TrainingForm", "All that the cohort has")}
    inputs |= {",".join(subset): inputs_text(subset) for subset in reversed(subsets_of(INPUTS))}
    return [
        OptionRow("inputs", QCoreApplication.translate("TrainingForm", "&Inputs"), list(inputs), inputs),
        OptionRow(
            "frame_fusion", QCoreApplication.translate("TrainingForm", "Fuse B-scans b&y"), FRAME_FUSIONS
        ),
        OptionRow("fusion", QCoreApplication.translate("TrainingForm", "F&use inputs by"), FUSIONS),
    ]
