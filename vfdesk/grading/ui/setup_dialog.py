"""Sets a round up. It says what the round will hold before its items are frozen."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from vfdesk.exams.grading.design import MAX_RETEST_MONTHS
from vfdesk.exams.grading.keys import PASS_PERCENT
from vfdesk.exams.grading.masked import Round
from vfdesk.exams.grading.presentation import Presentation
from vfdesk.exams.grading.scales import BUILT_IN, MAX_NAME_LENGTH, GradingScale, ScaleKind
from vfdesk.grading.clinic.sampling import Sampling
from vfdesk.grading.clinic.scales import EDITABLE, OWN_NAME, scales_in_use
from vfdesk.grading.clinic.setup import MAX_CASES, PreparedRound, RoundRequest, prepare
from vfdesk.grading.ui.eye_picker import EyePicker
from vfdesk.grading.ui.scale_dialog import ScaleDialog
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import button, column, container, label, named, open_dialog, row, say
from vfdesk.widgets.cohort_picker import TablePicker
from vfdesk.widgets.session import Session
from vfdesk.widgets.status import TaskProgress


class SetupDialog(QDialog):
    started = Signal(str)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._scales: dict[ScaleKind, GradingScale] = dict(BUILT_IN)
        self.prepared: PreparedRound | None = None
        self.setWindowTitle(self.tr("New grading round"))
        self.resize(1100, 640)
        self.eyes, form = EyePicker(session), self._make_form()
        self.summary = label(wrap=True)
        self.summary.setMinimumHeight(3 * self.fontMetrics().height())
        self.check = button(self.tr("&Prepare"), self._prepare, primary=True)
        self.start = button(self.tr("S&tart the round"), self._start, primary=True)
        buttons = row(
            TaskProgress(session.tasks), None, button(self.tr("Cancel"), self.reject), self.check, self.start
        )
        self.setLayout(column(row(form, self.eyes, spacing=20), self.summary, buttons, margin=14))
        for signal in (
            *(each.textChanged for each in (self.name, self.graders, self.senior)),
            *(each.currentIndexChanged for each in (self.scale, self.rule, self.training)),
            *(each.valueChanged for each in (self.repeats, self.sample, self.retests, self.pass_mark)),
            *(each.toggled for each in (self.values, self.guess, self.by_stage)),
            self.certification.changed,
            self.presentation.currentIndexChanged,
            self.eyes.changed,
        ):
            signal.connect(self._changed)
        self.finished.connect(lambda: session.tasks.cancel("preparing"))
        self._changed()
        self._load_scales()

    def _make_form(self) -> QWidget:
        self.name = QLineEdit(maxLength=MAX_NAME_LENGTH, placeholderText=self.tr("Graders see it"))
        self.scale = named(QComboBox(), self.tr("Scale"))
        self.scale.addItems([BUILT_IN[kind].name if kind in BUILT_IN else OWN_NAME for kind in ScaleKind])
        self.edit_scale = button(self.tr("E&dit…"), self._edit_scale)
        self._origin = label(role="muted", wrap=True)
        self.graders = QPlainTextEdit(placeholderText=self.tr("One name on each line"), tabChangesFocus=True)
        self.senior = QLineEdit(maxLength=MAX_NAME_LENGTH, placeholderText=self.tr("Can be named later"))
        self.rule, self.training = QComboBox(), QComboBox()
        self.rule.addItems([self.tr("Majority, else the senior grader"), self.tr("Always the senior grader")])
        self.training.addItems([self.tr("Use out-of-fold estimates"), self.tr("Leave them out")])
        self.repeats = QSpinBox(maximum=100, value=10, suffix=self.tr("% of the items"))
        self.sample = QSpinBox(maximum=MAX_CASES)
        self.sample.setSpecialValueText(self.tr("All that are selected"))
        self.presentation = QComboBox()
        self.presentation.addItems([translated(each.in_words) for each in Presentation])
        self.by_stage = QCheckBox(self.tr("Equall&y from each stage"))
        self.retests = QSpinBox(
            maximum=MAX_RETEST_MONTHS, prefix=self.tr("Retests within "), suffix=self.tr(" months")
        )
        self.retests.setSpecialValueText(self.tr("None"))
        self.certification = TablePicker(self.tr("Certification set"), self.tr("None"), self.tr("A table…"))
        self.pass_mark = QSpinBox(minimum=1, maximum=100, value=PASS_PERCENT, suffix=self.tr("% to pass"))
        self.pass_mark.setAccessibleName(self.tr("Pass mark"))
        self.values = QCheckBox(self.tr("Print the deci&bels on the pictures"))
        self.guess = QCheckBox(self.tr("Let graders guess &which are measured"))
        self.guess.setChecked(True)
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.tr("&Name"), self.name)
        _add_row(form, self.tr("&Scale"), self.scale, self.edit_scale)
        form.addRow("", self._origin)
        for text, *widgets in (
            (self.tr("&Graders"), self.graders),
            (self.tr("Seni&or grader"), self.senior),
            (self.tr("Dis&agreements"), self.rule),
            (self.tr("&Repeats"), self.repeats),
            (self.tr("Certi&fication set"), self.certification, self.pass_mark),
            (self.tr("Random samp&le"), self.sample, self.by_stage),
            (self.tr("&Control arm"), self.retests),
            (self.tr("Tra&ining patients"), self.training),
            (self.tr("Pict&ures"), self.presentation),
        ):
            _add_row(form, text, *widgets)
        form.addRow(self.values)
        form.addRow(self.guess)
        self._for_graders = (self.graders, self.senior, self.rule, self.repeats, self.guess)
        side = container(form)
        side.setFixedWidth(500)
        return side

    @property
    def _kind(self) -> ScaleKind:
        return list(ScaleKind)[self.scale.currentIndex()]

    def _load_scales(self) -> None:
        self._session.tasks.run(partial(scales_in_use, self._session.library), self._take_scales, owner=self)

    def _take_scales(self, scales: dict[ScaleKind, GradingScale]) -> None:
        self._scales = scales
        self._changed()

    def _edit_scale(self) -> None:
        dialog = ScaleDialog(self._session, self._kind, self._scales.get(self._kind), self)
        dialog.accepted.connect(self._load_scales)
        open_dialog(dialog)

    def _changed(self) -> None:
        self._session.tasks.cancel("preparing")
        scale = self._scales.get(self._kind)
        undefined = self.tr("Define its grades with Edit.")
        self._origin.setText(f"{', '.join(scale.names)}: {scale.origin}" if scale else undefined)
        self.edit_scale.setEnabled(self._kind in EDITABLE)
        for widget in (*self._for_graders, self.presentation):
            widget.setEnabled(self._kind is not ScaleKind.HPA)
        self.certification.setEnabled(self._kind not in (ScaleKind.HPA, ScaleKind.PAIRED))
        self.pass_mark.setEnabled(self.certification.isEnabled() and self.certification.table is not None)
        self.by_stage.setEnabled(self.sample.value() > 0)
        self._say(
            self.tr("Prepare estimates the fields and says what the round will hold. It stores nothing.")
        )

    def _say(self, text: str, role: str = "muted", prepared: PreparedRound | None = None) -> None:
        self.prepared = prepared
        say(self.summary, text, role)
        self.check.setEnabled(not prepared and self.eyes.pool is not None and self._kind in self._scales)
        self.start.setEnabled(prepared is not None)

    def _prepare(self) -> None:
        graded = self._kind is not ScaleKind.HPA
        names = filter(None, map(str.strip, self.graders.toPlainText().splitlines()))
        request = RoundRequest(
            self.name.text(),
            self._scales[self._kind],
            tuple(names) if graded else (),
            self.senior.text().strip() if graded else "",
            majority_decides=not graded or self.rule.currentIndex() == 0,
            repeat_share=self.repeats.value() / 100,
            sampling=Sampling(
                self.sample.value() or None,
                self.by_stage.isEnabled() and self.by_stage.isChecked(),
                self.eyes.visits_wanted,
                self.eyes.eye.value(),
            ),
            retest_months=self.retests.value(),
            certification=self.certification.table if self.certification.isEnabled() else None,
            pass_percent=self.pass_mark.value(),
            out_of_fold=self.training.currentIndex() == 0,
            presentation=list(Presentation)[self.presentation.currentIndex()],
            shows_values=self.values.isChecked(),
            asks_guess=self.guess.isChecked(),
        )
        assert self.eyes.pool is not None
        cases, device = self.eyes.cases.selected(), self._session.device
        work = partial(prepare, self._session.library, request, self.eyes.pool, cases, device)
        self._session.tasks.run_long(
            self.tr("Estimating"), work, self._show, failed=self._refused, owner=self, channel="preparing"
        )

    def reject(self) -> None:
        if self.isEnabled():  # else the round is being stored, and will answer here
            super().reject()

    def _refused(self, message: str) -> None:
        self.setEnabled(True)
        self._say(message, "warning")

    def _show(self, prepared: PreparedRound) -> None:
        first = self.tr(" The first: {0}").format(prepared.rejected[0].message) if prepared.rejected else ""
        self._say(prepared.summary + first, "strong", prepared)
        self.start.setFocus()

    def _start(self) -> None:
        if self.prepared:
            self.setEnabled(False)
            work = partial(self._session.library.rounds.start, self.prepared.design)
            self._session.tasks.run(work, self._started, failed=self._refused, owner=self, in_order=True)

    def _started(self, held: Round) -> None:
        self.started.emit(held.name)
        self.accept()


def _add_row(form: QFormLayout, text: str, widget: QWidget, *beside: QWidget) -> None:
    title, line = label(text), row(named(widget, text.replace("&", "")), *beside)
    title.setBuddy(widget)
    line.setStretch(0, 1)
    form.addRow(title, line)
