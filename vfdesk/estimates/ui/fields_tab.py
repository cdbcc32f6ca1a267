"""The Fields tab: both eyes at a glance, or one in detail."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSlider

from vfdesk.estimates.ui.eye_row import EyeRow
from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart
from vfdesk.plots.fields import FieldStyle
from vfdesk.widgets.builders import Choice, column, container, label, row, say
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.session import Session
from vfdesk.widgets.style_box import StyleBox

_STEPS_PER_YEAR = 10


class FieldsTab(PatientTab):
    shows_one_eye = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._patient_key: int | None = None
        self._both_wanted = True
        self.rows = {eye: EyeRow(session, eye) for eye in Eye}
        self.eyes = Choice(self.tr("Eye"), {None: self.tr("Both")} | {eye: eye.value for eye in Eye})
        self.eyes.setToolTip(self.tr("Both eyes, or one in detail (key B)"))
        self.styles = StyleBox()
        self.styles.setToolTip(self.tr("How fields are drawn (keys V, G and N)"))
        self.years = QSlider(Qt.Orientation.Horizontal)
        self.years.setMaximum(0)
        self.years.setFixedWidth(90)
        self.years.setAccessibleName(self.tr("Years ahead"))
        self.years.setToolTip(
            self.tr(
                "Years after this visit, from the fields measured by then; without any, after the photograph"
            )
        )
        self._years_text = label()
        self._years_text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._years_text.setMinimumWidth(84)  # so that nothing moves when it turns bold
        self.controls = container(row(self._years_text, self.years, self.styles, self.eyes, spacing=6))
        layout = column(spacing=2)
        layout.setContentsMargins(0, 5, 0, 0)
        for eye_row in self.rows.values():
            layout.addWidget(eye_row, 1)
            eye_row.estimated.connect(self._fit_slider)
        self.setLayout(layout)
        for style, key in zip(FieldStyle, "NGV", strict=True):
            QShortcut(QKeySequence(key), self).activated.connect(partial(session.set_field_style, style))
        QShortcut(QKeySequence("B"), self).activated.connect(self._toggle_both)
        self.styles.activated.connect(lambda: session.set_field_style(self.styles.value()))
        self.eyes.chosen.connect(self._choose_eye)
        self.years.valueChanged.connect(self._outdate)

    def show_chart(self, chart: Chart) -> None:
        if chart.patient.key != self._patient_key:
            self._patient_key = chart.patient.key
            with QSignalBlocker(self.years):
                self.years.setMaximum(0)
        both = self._both_wanted and len(chart.eyes) == 2
        self.eyes.buttons[None].setEnabled(len(chart.eyes) == 2)
        self.eyes.set_value(None if both else self.session.eye)
        self.styles.set_value(self.session.field_style)
        for eye, eye_row in self.rows.items():
            visit = self.session.visit(eye) if both or eye is self.session.eye else None
            eye_row.setVisible(visit is not None)
            if visit:
                eye_row.show_visit(chart, visit, self.years.value() / _STEPS_PER_YEAR)
        self._label_slider()

    def _choose_eye(self) -> None:
        self._both_wanted = self.eyes.value() is None
        self.session.select(self.eyes.value())
        self._outdate()

    def _toggle_both(self) -> None:
        self._both_wanted = not self._both_wanted
        self._outdate()

    def _fit_slider(self) -> None:
        shown = [eye_row.horizon_years for eye_row in self.rows.values() if eye_row.isVisible()]
        if horizons := [years for years in shown if years is not None]:
            self.years.setMaximum(int(min(horizons) * _STEPS_PER_YEAR))
        self._label_slider()

    def _label_slider(self) -> None:
        years = self.years.value() / _STEPS_PER_YEAR
        for widget in (self.years, self._years_text):
            widget.setEnabled(self.years.maximum() > 0)
        say(self._years_text, self.tr("+{0:.1f} years").format(years), "estimate" if years else "")
