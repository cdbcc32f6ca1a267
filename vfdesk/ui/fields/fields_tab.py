"""The Fields tab: both eyes at a glance, or one in detail."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QSlider, QToolButton

from vfdesk.exams.identity import Eye
from vfdesk.library.records import Chart, StoredField
from vfdesk.plots.fields import FieldStyle
from vfdesk.ui.fields.eye_row import EyeRow
from vfdesk.ui.patient_tab import PatientTab
from vfdesk.ui.session import Session
from vfdesk.ui.widgets import Choice, action, column, label, restyle, row

_STEPS_PER_YEAR = 10


class FieldsTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session, self.tr("Fields"))
        self._patient_key: int | None = None
        self.rows = {eye: EyeRow(session, eye) for eye in Eye}
        self.styles = Choice(
            self.tr("Show fields as"),
            {
                FieldStyle.VORONOI: self.tr("Voronoi"),
                FieldStyle.GREYSCALE: self.tr("Greyscale"),
                FieldStyle.NUMBERS: self.tr("Numbers"),
            },
        )
        self.both = Choice(
            self.tr("Layout"), {True: self.tr("Both eyes"), False: self.tr("One eye in detail")}
        )
        for option, key in zip(
            (*self.styles.buttons.values(), *self.both.buttons.values()), "VGNBD", strict=True
        ):
            option.setShortcut(QKeySequence(key))
            option.setToolTip(self.tr("Key: {0}").format(key))
        self._others = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._others.setText(self.tr("Others at this visit ▾"))
        self._others.setMenu(QMenu(self._others))
        self.years = QSlider(Qt.Orientation.Horizontal, maximum=0, pageStep=_STEPS_PER_YEAR)
        self.years.setFixedWidth(170)
        self.years.setAccessibleName(self.tr("Years ahead"))
        self._years_text = label()
        self._years_text.setMinimumWidth(190)
        self._years_text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        controls = row(self.both, self.styles, self._others, None, self._years_text, self.years, spacing=14)
        layout = column(controls, spacing=4)
        layout.setContentsMargins(0, 5, 0, 0)
        for eye_row in self.rows.values():
            layout.addWidget(eye_row, 1)
            eye_row.estimated.connect(self._fit_slider)
        self.setLayout(layout)
        self.styles.chosen.connect(lambda: session.set_field_style(self.styles.value()))
        self.both.chosen.connect(self._outdate)
        self.years.valueChanged.connect(self._outdate)

    def show_chart(self, chart: Chart) -> None:
        if chart.patient.key != self._patient_key:
            self._patient_key = chart.patient.key
            self.years.blockSignals(True)
            self.years.setMaximum(0)
            self.years.blockSignals(False)
        self.styles.set_value(self.session.field_style)
        self.both.setVisible(len(chart.eyes) == 2)
        both = self.both.value() and len(chart.eyes) == 2
        for eye, eye_row in self.rows.items():
            visit = self.session.visit(eye) if both or eye is self.session.eye else None
            eye_row.setVisible(visit is not None)
            if visit:
                eye_row.show_visit(chart, visit, self.years.value() / _STEPS_PER_YEAR, detailed=not both)
        self._list_others(chart)
        self._label_slider()

    def _shown_rows(self) -> list[EyeRow]:
        return [eye_row for eye_row in self.rows.values() if not eye_row.isHidden()]

    def _fit_slider(self) -> None:
        horizons = [eye_row.result.horizon_years for eye_row in self._shown_rows() if eye_row.result]
        if horizons:
            self.years.setMaximum(int(min(horizons) * _STEPS_PER_YEAR))
        self._label_slider()

    def _label_slider(self) -> None:
        years = self.years.value() / _STEPS_PER_YEAR
        for widget in (self.years, self._years_text):
            widget.setVisible(self.years.maximum() > 0)
        self._years_text.setText(self.tr("Years ahead of the photo: {0:.1f}").format(years))
        restyle(self._years_text, "role", "estimate" if years else "")

    def _list_others(self, chart: Chart) -> None:
        visits = [eye_row.visit for eye_row in self._shown_rows() if eye_row.visit]
        shown = [exam for visit in visits for exam in (visit.photograph, visit.field) if exam]
        places = {(type(exam), exam.eye, exam.when) for exam in shown}
        keys = {exam.key for exam in shown}
        menu = self._others.menu()
        for old in menu.actions():
            menu.removeAction(old)
            old.deleteLater()
        for exam in chart.examinations:
            if exam.key not in keys and (type(exam), exam.eye, exam.when) in places:
                what = exam.test.grid.name if isinstance(exam, StoredField) else self.tr("photograph")
                text = f"{exam.eye.value} {what}: {exam.source.name} {exam.source.place}".replace("&", "&&")
                menu.addAction(action(menu, text, partial(self.session.show_examination, exam)))
        self._others.setVisible(not menu.isEmpty())
