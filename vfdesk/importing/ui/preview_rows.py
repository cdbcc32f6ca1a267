"""The import preview's table: a row for each candidate, with a tick for whether it is wanted."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QCoreApplication, QObject, Qt, Signal
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from vfdesk.clinic.importing.candidates import ImportAnswer, ImportVerdict, Status
from vfdesk.clinic.importing.draft import ImportDraft
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.identity import Identity
from vfdesk.exams.scan import Rnfl
from vfdesk.exams.screening import ScreeningTest
from vfdesk.library.records import ScanFacts
from vfdesk.plots.palette import Palette
from vfdesk.widgets.tables import Index, Rows
from vfdesk.widgets.theme import tint

NEEDS_ATTENTION = (Status.INCOMPLETE, Status.CONFLICT, Status.REFUSED)
_TICK, _PATIENT, _EYE, _VISIT, _STATUS = 0, 2, 5, 6, 7


class KeepsColours(QStyledItemDelegate):
    """Draws a selected row in its own text colours, which mark what it lacks."""

    def __init__(self, palette: Palette, parent: QObject) -> None:
        super().__init__(parent)
        self._tint = tint(palette)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if option.state & QStyle.StateFlag.State_Selected:
            option.state &= ~QStyle.StateFlag.State_Selected
            option.backgroundBrush = QBrush(self._tint)


class PreviewRows(Rows[int]):
    """The preview's rows. Each item is a position in the draft."""

    ticked = Signal()

    def __init__(self, palette: Palette) -> None:
        super().__init__(
            {
                QCoreApplication.translate("PreviewRows", "File"): lambda place: (
                    self.draft.candidates[place].label
                ),
                QCoreApplication.translate("PreviewRows", "Holds"): self._kind,
                QCoreApplication.translate("PreviewRows", "Patient ID"): lambda place: self._answer_text(
                    place, _PATIENT
                ),
                QCoreApplication.translate("PreviewRows", "Name"): self._name,
                QCoreApplication.translate("PreviewRows", "Born"): self._born,
                QCoreApplication.translate("PreviewRows", "Eye"): lambda place: self._answer_text(
                    place, _EYE
                ),
                QCoreApplication.translate("PreviewRows", "Visit"): lambda place: self._answer_text(
                    place, _VISIT
                ),
                QCoreApplication.translate("PreviewRows", "Status"): self._status,
            }
        )
        self._palette = palette
        self.draft = ImportDraft([])
        self.verdicts: Sequence[ImportVerdict] = ()
        self._statuses = {
            Status.READY: self.tr("Ready"),
            Status.DUPLICATE: self.tr("Duplicate"),
            Status.INCOMPLETE: self.tr("Needs details"),
            Status.CONFLICT: self.tr("Question"),
            Status.REFUSED: self.tr("Refused"),
            Status.SKIPPED: self.tr("Skipped"),
        }

    def set_verdicts(self, verdicts: Sequence[ImportVerdict]) -> None:
        self.verdicts = verdicts
        if self.items:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.items) - 1, _STATUS))

    def matching(self, text: str) -> list[int]:
        """A whole ID matches that patient alone, so that 1 does not bring 10 and 21."""
        wanted, verdicts = text.strip().casefold(), list(enumerate(self.verdicts))
        exact = [place for place, v in verdicts if wanted and v.identity.patient_id.casefold() == wanted]
        return exact or [
            place
            for place, v in verdicts
            if not wanted
            or wanted in f"{v.identity.patient_id} {v.identity.name} {v.candidate.path.name}".casefold()
        ]

    def flags(self, index: Index) -> Qt.ItemFlag:
        extra = Qt.ItemFlag.ItemIsUserCheckable if index.column() == _TICK else Qt.ItemFlag.NoItemFlags
        return super().flags(index) | extra

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        place, column = self.items[index.row()], index.column()
        if role == Qt.ItemDataRole.CheckStateRole and column == _TICK:
            return Qt.CheckState.Checked if self.draft.answers[place].wanted else Qt.CheckState.Unchecked
        if role == Qt.ItemDataRole.ForegroundRole:
            verdict = self.verdicts[place]
            if verdict.status in (Status.SKIPPED, Status.DUPLICATE):
                return self._palette.muted
            if column == _STATUS:
                return self._palette.warning if verdict.message else None
            return (
                self._palette.warning
                if column in (_PATIENT, _EYE, _VISIT) and not _text(verdict, column)
                else None
            )
        return super().data(index, role)

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if role != Qt.ItemDataRole.CheckStateRole:
            return False
        self.draft.want([self.items[index.row()]], Qt.CheckState(value) == Qt.CheckState.Checked)
        self.ticked.emit()
        return True

    def _answer_text(self, place: int, column: int) -> str:
        offered = self.draft.suggestion(place)
        return _text(self.verdicts[place], column) or f"{_text(offered, column)} ?".strip()

    def _name(self, place: int) -> str:
        return self._detail(place, lambda identity: identity.name)

    def _born(self, place: int) -> str:
        return self._detail(place, lambda identity: str(identity.birth_date or ""))

    def _detail(self, place: int, read: Callable[[Identity], str]) -> str:
        """A detail of the patient: from the file, else from the chart, else from the suggested patient."""
        verdict, offered = self.verdicts[place], self.draft.suggested_patient(place)
        known = read(verdict.candidate.reading.identity) or read(verdict.identity)
        return known or (
            f"{read(offered)} ?" if offered and read(offered) and not verdict.identity.patient_id else ""
        )

    def _kind(self, place: int) -> str:
        candidate = self.draft.candidates[place]
        if isinstance(content := candidate.reading.content, FieldTest):
            return self.tr("field {0}").format(content.grid.name)
        if isinstance(content, ScanFacts):
            return content.pattern.label.lower()
        if isinstance(content, ScreeningTest):
            return content.label.removesuffix(" test")
        if isinstance(content, Acuity):
            return self.tr("acuity {0}").format(content.written)
        if isinstance(content, Rnfl):
            return self.tr("RNFL")
        return {
            "gcipl": self.tr("GCIPL"),
            "printout": self.tr("printout"),
            "treatment": self.tr("treatment"),
            "history": self.tr("history"),
            "photo": self.tr("photograph"),
        }[candidate.kind]

    def _status(self, place: int) -> str:
        verdict = self.verdicts[place]
        brief = verdict.status is Status.INCOMPLETE or not verdict.message
        return self._statuses[verdict.status] + ("" if brief else f" · {verdict.message}")


def _text(said: ImportVerdict | ImportAnswer, column: int) -> str:
    if column == _PATIENT:
        return said.patient_id if isinstance(said, ImportAnswer) else said.identity.patient_id
    if column == _EYE:
        return said.eye.value if said.eye else ""
    return str(said.when or "")
