"""The forms in which a printout's values are corrected or typed."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from vfdesk.clinic.typed import typed_field, typed_number, typed_sensitivity_db, typed_share
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.identity import Eye
from vfdesk.exams.printout import Thicknesses
from vfdesk.exams.printout_checks import disagreements
from vfdesk.exams.scan import Rnfl
from vfdesk.exams.wording import level
from vfdesk.formats.dicom_codes import HEMIFIELD_RESULTS, STRATEGIES
from vfdesk.formats.oct.common import USUAL_DEVICES
from vfdesk.formats.perimeters import index_level_in
from vfdesk.formats.values import parse_decimal
from vfdesk.importing.ui.entry_grid import EntryGrid
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_KEYS, TEST_GRIDS, Floats, Scale
from vfdesk.perimetry.norms import NORMAL_LEVEL
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import Choice, column, container, row, stacked
from vfdesk.widgets.session import Session

_FORM_PX = 300


class ValuesForm(QWidget):
    """The date and the eye, with a subclass's values under them. Neither is ever assumed."""

    edited = Signal()

    def __init__(self, eye: Eye | None, date: str) -> None:
        super().__init__()
        self.form = QFormLayout()
        self.form.setVerticalSpacing(4)
        self.visit = self._edit(self.tr("&Date"), date)
        eyes: dict[Eye | None, str] = {None: self.tr("Choose")}
        self.eye = Choice(self.tr("Eye"), eyes | {each: each.value for each in Eye})
        self.eye.set_value(eye)
        self.eye.buttons[None].setVisible(eye is None)
        self.form.addRow(self.tr("Eye"), self.eye)

    def doubts(self) -> list[str]:
        """Says which values disagree. Refuses a text that is no value."""
        raise NotImplementedError

    def measured(self) -> FieldTest | Rnfl | StatedGcipl:
        raise NotImplementedError

    def _edit(self, name: str, text: str, unit: str = "") -> QLineEdit:
        edit = QLineEdit(text, placeholderText=unit)
        edit.textChanged.connect(self.edited)
        self.form.addRow(name, edit)
        return edit

    def _choice(self, name: str, texts: list[str], chosen: str) -> QComboBox:
        box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItems(list(dict.fromkeys([*texts, chosen])))
        box.setCurrentText(chosen)
        box.currentTextChanged.connect(self.edited)
        self.form.addRow(name, box)
        return box


class ThicknessForm(ValuesForm):
    def __init__(self, values: Thicknesses, eye: Eye | None, date: str) -> None:
        super().__init__(eye, date)
        self._layer = values.layer
        self.device = self._choice(self.tr("De&vice"), ["", *USUAL_DEVICES], values.device)
        self.values = {
            name: self._edit(translated(name).capitalize(), _text(values.values_um.get(name)), "µm")
            for name in values.layer.parts
        }
        self.eye.chosen.connect(self.edited)
        side = container(column(self.form, None))
        side.setFixedWidth(_FORM_PX)
        self.setLayout(row(side, None))

    def doubts(self) -> list[str]:
        return [each.text for each in disagreements(self._typed())]

    def measured(self) -> Rnfl | StatedGcipl:
        if (typed := self._typed()).missing:
            raise RefusalError(self.tr("A value is missing"), self.tr("Type it from the page"))
        return typed.measured()

    def _typed(self) -> Thicknesses:
        texts = {name: edit.text() for name, edit in self.values.items() if edit.text().strip()}
        values_um = {name: parse_decimal(text, ("um",)) for name, text in texts.items()}
        return Thicknesses(self._layer, self.device.currentText(), values_um)


class FieldForm(ValuesForm):
    def __init__(
        self, session: Session, test: FieldTest, shares: tuple[str, str, str], eye: Eye | None, date: str
    ) -> None:
        super().__init__(eye, date)
        self._test, figures = test, test.device_figures or DeviceFigures()
        humphrey = [name for name, grid in TEST_GRIDS.items() if grid.usual_scale is Scale.HUMPHREY]
        self.pattern = self._choice(self.tr("Humphrey &pattern"), humphrey, GRID_KEYS[test.grid])
        self.strategy = self._choice(self.tr("Strateg&y"), ["", *STRATEGIES], test.strategy)
        self.fixation_losses = self._edit(self.tr("Fixation &losses"), shares[0])
        self.false_positives = self._edit(self.tr("False p&ositives"), shares[1])
        self.false_negatives = self._edit(self.tr("False &negatives"), shares[2])
        results = ["", *(result.meaning for result in HEMIFIELD_RESULTS)]
        self.hemifield = self._choice(self.tr("&Hemifield test"), results, figures.hemifield)
        self.vfi = self._edit(self.tr("&VFI, %"), _text(figures.vfi_percent))
        self.md = self._edit(
            self.tr("&MD, dB"), _index_text(figures.mean_deviation_db, figures.mean_deviation_level)
        )
        self.psd = self._edit(self.tr("P&SD, dB"), _index_text(figures.psd_db, figures.psd_level))
        titles = ("", self.tr("Total deviation"), self.tr("Pattern deviation"))
        self.grids = [EntryGrid(session, title) for title in titles]
        self.shown = Choice(self.tr("Map"), dict(enumerate((self.tr("Thresholds"), *titles[1:]))))
        maps = stacked(*self.grids)
        self.shown.chosen.connect(lambda: maps.setCurrentIndex(self.shown.value()))
        self._lay_out()
        thresholds_db = np.where(test.field.not_seen, -1, test.field.db) if test.field else None
        printed = (thresholds_db, figures.total_deviation_db, figures.pattern_deviation_db)
        for grid, values_db in zip(self.grids, printed, strict=True):
            if values_db is not None:
                grid.set_texts(["<0" if db < 0 and grid is self.grids[0] else _text(db) for db in values_db])
            grid.setMinimumSize(380, 380)
            grid.edited.connect(self.edited)
        self.eye.chosen.connect(self._lay_out)
        self.pattern.currentTextChanged.connect(self._lay_out)
        side = container(column(self.form, None))
        side.setFixedWidth(_FORM_PX)
        self.setLayout(row(side, container(column(self.shown, maps, spacing=4))))

    def doubts(self) -> list[str]:
        grid = TEST_GRIDS[self.pattern.currentText()]
        if grid is not self.grids[0].grid:  # `_lay_out` comes next
            return []
        values_db = [typed_sensitivity_db(text) for text in self.grids[0].texts()]
        found = disagreements(self._typed(Field.from_values(grid, values_db, Scale.HUMPHREY)))
        marked = [each.points for each in found if each.points is not None and each.points.mean() < 0.5]
        for each in self.grids:
            each.doubt(np.any([np.zeros(len(grid), bool), *marked], axis=0))
        return [each.text for each in found]

    def measured(self) -> FieldTest:
        thresholds = self.grids[0]
        test = self._typed(typed_field(thresholds.grid, Scale.HUMPHREY, thresholds.texts()))
        for values_db in map(_deviations_db, self.grids[1:]):
            if values_db is not None and np.isnan(values_db[~test.grid.blind_spot]).any():
                raise RefusalError(
                    self.tr("A map of deviations has gaps"), self.tr("Fill them, or check the eye")
                )
        return test

    def _lay_out(self) -> None:
        eye = self.eye.value()
        for each in self.grids:
            each.set_grid(TEST_GRIDS[self.pattern.currentText()], eye or Eye.RIGHT)
            each.setEnabled(eye is not None)
        self.edited.emit()

    def _typed(self, field: Field) -> FieldTest:
        (md_db, md_level), (psd_db, psd_level) = _typed_index(self.md.text()), _typed_index(self.psd.text())
        total_db, pattern_db = map(_deviations_db, self.grids[1:])
        vfi_percent, hemifield = typed_number(self.vfi.text().rstrip("% ")), self.hemifield.currentText()
        figures = DeviceFigures(
            md_db, psd_db, vfi_percent, hemifield, total_db, pattern_db, md_level, psd_level
        )
        is_stated = hemifield or any(each is not None for each in (md_db, psd_db, vfi_percent, total_db))
        return replace(
            self._test,
            grid=field.grid,
            field=field,
            strategy=self.strategy.currentText(),
            reliability=Reliability(
                typed_share(self.false_positives.text(), self.tr("False positives")),
                typed_share(self.false_negatives.text(), self.tr("False negatives")),
                typed_share(self.fixation_losses.text(), self.tr("Fixation losses")),
            ),
            device_figures=figures if is_stated else None,
        )


def _text(value: float | None) -> str:
    return "" if value is None or np.isnan(value) else f"{value:g}"


def _index_text(value_db: float | None, level_percent: float | None) -> str:
    if value_db is None:
        return ""
    return f"{value_db:.2f} {level(level_percent or NORMAL_LEVEL) or 'normal'}"


def _typed_index(text: str) -> tuple[float | None, float | None]:
    """Reads "−5.21", with "p<1%" or "normal" after it where the device's level is known."""
    value, mark, rest = text.lower().partition("p")
    if value.rstrip().endswith("normal"):
        return typed_number(value.rstrip().removesuffix("normal")), NORMAL_LEVEL
    return typed_number(value.replace("db", "")), index_level_in(rest) if mark else None


def _deviations_db(grid: EntryGrid) -> Floats | None:
    values_db = np.array([typed_number(text.rstrip("-")) for text in grid.texts()], dtype=float)
    values_db[grid.grid.blind_spot] = np.nan
    return None if np.isnan(values_db).all() else values_db
