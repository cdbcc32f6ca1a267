"""The form with every history item, each of which may stay unknown."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLabel, QLineEdit, QWidget

from vfdesk.clinic.typed import typed_number
from vfdesk.errors import RefusalError
from vfdesk.exams.history import (
    FAMILY_HISTORY,
    FINDINGS,
    ITEM_LABELS,
    MEASUREMENTS,
    PAST_HISTORY,
    SYMPTOMS,
    Diagnosis,
    History,
)
from vfdesk.exams.identity import Sex
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import Choice, column, container, label, restyle, row, tooltip


class HistoryForm(QWidget):
    edited = Signal()  # by the user

    def __init__(self) -> None:
        super().__init__()
        self.numbers = {key: QLineEdit() for key in MEASUREMENTS}
        self.sex = Choice(
            ITEM_LABELS["sex"], {None: "?", Sex.FEMALE: self.tr("Female"), Sex.MALE: self.tr("Male")}
        )
        self.diagnosis = QComboBox()
        self._diagnoses = {None: self.tr("Unknown")} | {each: translated(each.label) for each in Diagnosis}
        self.diagnosis.addItems(list(self._diagnoses.values()))
        answers = {None: self.tr("Unknown"), True: self.tr("Yes"), False: self.tr("No")}
        self.findings = {key: Choice(text, answers) for key, text in FINDINGS.items()}
        self._editors: dict[str, QWidget] = {**self.numbers, "sex": self.sex, "diagnosis": self.diagnosis}
        self._editors |= self.findings
        self._names = {key: label(translated(text)) for key, text in ITEM_LABELS.items()}
        self.unused_marks: dict[str, QLabel] = {key: label(role="muted") for key in ITEM_LABELS}
        for key, limits in MEASUREMENTS.items():
            self._names[key].setText(f"{translated(limits.label)} ({limits.unit})")
            self.numbers[key].editingFinished.connect(self.edited)  # not while typing: 18 begins as 1
        for key, editor in self._editors.items():
            editor.setAccessibleName(self._names[key].text())
        for editor in (*self.numbers.values(), self.diagnosis):
            editor.setMaximumWidth(190)
        choices: list[Choice[Any]] = [self.sex, *self.findings.values()]
        for choice in choices:
            choice.chosen.connect(self.edited)
            choice.buttons[None].setProperty("role", "quiet")
        self.diagnosis.activated.connect(self.edited)
        self._used: Collection[str] = ITEM_LABELS
        self._proposed: Collection[str] = ()
        self.show_unused = QCheckBox(self.tr("Show the items that no model &uses"))
        self.show_unused.toggled.connect(self._fold)
        groups = {
            self.tr("Past and family history"): [*PAST_HISTORY, *FAMILY_HISTORY],
            self.tr("Symptoms"): [*SYMPTOMS],
        }
        self._folding = {self._card(title, keys): keys for title, keys in groups.items()}
        past, symptoms = self._folding
        visit = self._card(self.tr("This visit"), [*MEASUREMENTS, "sex", "diagnosis"])
        visit.setMaximumWidth(520)
        self.setLayout(row(column(visit, self.show_unused, past, None), symptoms))

    def _fold(self) -> None:
        """Hides the items that no model uses, unless they are answered or proposed."""
        for card, keys in self._folding.items():
            wanted = {
                *self._used,
                *self._proposed,
                *(key for key in keys if self.findings[key].value() is not None),
            }
            shown = [key for key in keys if key in wanted or self.show_unused.isChecked()]
            card.setVisible(bool(shown))
            for key in keys:
                for widget in (self._names[key], self.unused_marks[key], self._editors[key]):
                    widget.setVisible(key in shown)

    def _card(self, title: str, keys: Collection[str]) -> QWidget:
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(0, 1)
        for place, key in enumerate(keys):
            self.unused_marks[key].setProperty("small", True)
            for side, widget in enumerate((self._names[key], self.unused_marks[key], self._editors[key])):
                grid.addWidget(widget, place, side)
        return container(column(label(title, "strong"), grid, None, spacing=4, margin=10), "card")

    def history(self) -> History:
        """The history in the form. An impossible number is marked and refused."""
        values = {}
        for key, edit in self.numbers.items():
            try:
                values[key] = typed_number(edit.text())
                History(values.get("age"), values.get("iop"), values.get("cct"))
            except RefusalError:
                restyle(edit, "problem", True)
                raise
            restyle(edit, "problem", False)
        findings = {
            key: answer for key, choice in self.findings.items() if (answer := choice.value()) is not None
        }
        diagnosis = list(self._diagnoses)[self.diagnosis.currentIndex()]
        return History(values["age"], values["iop"], values["cct"], self.sex.value(), diagnosis, findings)

    def is_being_typed(self) -> bool:
        return any(edit.isModified() for edit in self.numbers.values())

    def set_history(self, history: History, only: Collection[str] = ITEM_LABELS) -> None:
        items = history.chart_items()
        for key in only:
            if key in self.numbers:
                self.numbers[key].setText(f"{items[key]:g}" if key in items else "")
                restyle(self.numbers[key], "problem", False)
            elif key in self.findings:
                self.findings[key].set_value(history.findings.get(key))
            elif key == "sex":
                self.sex.set_value(history.sex)
            else:
                self.diagnosis.setCurrentIndex(list(self._diagnoses).index(history.diagnosis))
        self._fold()

    def show_recorded(self, age_years: float | None, sex: Sex | None) -> None:
        """Shows the age and sex that the patient's record supplies where the form is left empty."""
        for edit in self.numbers.values():
            edit.setPlaceholderText(self.tr("unknown"))
        if age_years is not None:
            self.numbers["age"].setPlaceholderText(self.tr("{0:g} by the record").format(age_years))
        self.sex.buttons[None].setText(
            self.tr("Record: {0}").format(sex.value) if sex else self.tr("Unknown")
        )

    def mark_proposed(self, sources: Mapping[str, str]) -> None:
        self._proposed = sources
        self._fold()
        for key, name in self._names.items():
            restyle(name, "role", "proposed" if key in sources else "")
            name.setToolTip(tooltip(sources.get(key, "")))

    def mark_unused(self, used: Collection[str]) -> None:
        self._used = used
        self._fold()
        for key, mark in self.unused_marks.items():
            mark.setText("" if key in used else self.tr("unused"))
            mark.setToolTip(
                "" if key in used else self.tr("Stored, but no installed model was trained on it.")
            )
