"""Says what a table's columns are, where vfdesk could not tell. The library remembers it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QScrollArea, QWidget

from vfdesk.clinic.importing.column_meanings import MEANINGS, store_meanings
from vfdesk.clinic.importing.remarks import Remarks
from vfdesk.formats.headers import ColumnMeanings, normalised
from vfdesk.formats.values import quoted
from vfdesk.widgets.builders import column, container, label, named
from vfdesk.widgets.saving_dialog import SavingDialog
from vfdesk.widgets.session import Session

_MOST_COLUMNS = 200


class ColumnsDialog(SavingDialog):
    def __init__(self, session: Session, remarks: Remarks, meanings: ColumnMeanings, parent: QWidget) -> None:
        super().__init__(session, parent)
        self.setWindowTitle(self.tr("Columns"))
        self.resize(620, 440)
        self._said = meanings.said
        self.id_boxes: dict[str, QComboBox] = {}
        self.meaning_boxes: dict[str, QComboBox] = {}
        self._form = QFormLayout()
        for layout, (file, question) in {each[1].layout: each for each in remarks.questions}.items():
            choices = {"": self.tr("Choose…")} | {normalised(each): each for each in question.headings}
            chosen = meanings.id_by_layout.get(layout, "")
            text = self.tr("The patient's ID in {0}").format(file.name)
            self.id_boxes[layout] = self._add_box(text, choices, chosen)
        texts = {
            normalised(each.heading): self.tr("{0}, such as {1}").format(
                each.label[:60], quoted(each.first_value)
            )
            for each in remarks.unused
            if normalised(each.heading) and not each.is_known
        }
        earlier = {
            each: self.tr("{0}, as said before").format(each) for each in self._said if each not in texts
        }
        for heading, text in [*list(texts.items())[:_MOST_COLUMNS], *earlier.items()]:
            choices = {"": self.tr("Not said")} | MEANINGS
            self.meaning_boxes[heading] = self._add_box(text, choices, self._said.get(heading, ""))
        area = QScrollArea(widgetResizable=True)
        area.setWidget(container(column(self._form, None, margin=10)))
        about = self.tr("What you say here holds for every later import into this library, by anyone.")
        self.setLayout(column(label(about, wrap=True), area, self.problem, self._buttons(), margin=14))

    def _add_box(self, text: str, choices: dict[str, str], chosen: str) -> QComboBox:
        box = named(QComboBox(), text)
        for value, shown in choices.items():
            box.addItem(shown, value)
        box.setCurrentIndex(max(box.findData(chosen), 0))
        self._form.addRow(label(text), box)
        return box

    def _change(self) -> Callable[[], object]:
        now = {heading: box.currentData() for heading, box in self.meaning_boxes.items()}
        said = {heading: each for heading, each in now.items() if each != self._said.get(heading, "")}
        ids = {layout: box.currentData() for layout, box in self.id_boxes.items() if box.currentData()}
        return partial(store_meanings, self._session.library, said, ids)
