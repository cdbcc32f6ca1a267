"""Two visits of one eye, side by side. The photographs zoom and pan together."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from vfdesk.clinic.visits import EyeVisit, eye_visit
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import VisitEstimate, can_estimate, estimate_visit
from vfdesk.estimates.reports import eye_panels
from vfdesk.estimates.ui.photo_view import PhotoView
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.records import Chart, Examination
from vfdesk.plots.panel import Message, Panel
from vfdesk.plots.photograph import to_image
from vfdesk.plots.translation import translated
from vfdesk.widgets.builders import EmptyView, button, column, container, label, row, say
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session


class VisitColumn(QWidget):
    arrived = Signal()  # the photograph, or its disc box

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.visit: EyeVisit | None = None
        self.photo = PhotoView(session)
        self.photo.loaded.connect(self.arrived)
        self.measured, self.estimate = PlotView(session), PlotView(session)
        self.inputs = label(role="muted", wrap=True)
        self.inputs.setProperty("small", True)
        self.inputs.setMinimumHeight(30)
        views = row(spacing=4)
        views.addWidget(self.photo, 1)
        views.addLayout(column(self.measured, self.estimate, spacing=4), 1)
        self.setLayout(views)  # the tab places `inputs`, so that both sides keep one height

    def show_visit(self, chart: Chart, visit: EyeVisit) -> None:
        session, photograph, before = self._session, visit.photograph, self.visit
        self.visit = visit
        self.photo.show_photograph(photograph)
        if photograph:
            self.photo.set_box(photograph.corrected_box or photograph.found_box or self.photo.box)
        self.photo.set_panel(replace(eye_panels.photograph_panel(visit), captions=()))
        self.measured.set_plot(eye_panels.measured_plot(visit, session.field_style))
        session.tasks.cancel(self)
        if not can_estimate(chart, visit):
            self._say(visit, self.tr("An estimate needs a fundus photograph or OCT."))
            return
        if visit != before:
            self._say(visit, self.tr("Estimating…"))
        work = partial(
            estimate_visit, session.models.get(LibraryEstimator), chart, visit, 0.0, session.preferred
        )
        show = partial(self._show_estimate, visit)
        session.tasks.run(work, show, failed=show, owner=self, channel=self)

    def _say(self, visit: EyeVisit, text: str) -> None:
        self.estimate.set_plot(Message(Panel(self.tr("Estimated field"), visit.eye), text))
        self.inputs.clear()

    def _show_estimate(self, visit: EyeVisit, result: VisitEstimate | str) -> None:
        plot = eye_panels.estimated_plot(visit.eye, result, self._session.field_style)
        self.inputs.clear()
        if not isinstance(result, str):
            used, notes = eye_panels.estimate_facts(result)["Inputs used"], result.estimate.notes
            source = self.tr("Estimate for {0}, from: {1}").format(result.when, translated(used))
            say(self.inputs, "  ·  ".join((*map(translated, notes), source)), "warning" if notes else "muted")
            if result.compared:
                self.measured.set_plot(
                    eye_panels.measured_plot(visit, self._session.field_style, result.compared.test)
                )
            is_first = self.photo.box is None
            if result.box:  # the stored one may be an earlier finder's
                self.photo.set_box(result.box)
            if result.box and is_first:
                self.arrived.emit()
        self.estimate.set_plot(plot)


class CompareTab(PatientTab):
    """The right side follows the timeline, and the left stays on the visit that it is compared with."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._subject: tuple[int, Eye] | None = None
        self._visits: list[VisitTime] = []
        self._reference: VisitTime | None = None
        self.left, self.right = VisitColumn(session), VisitColumn(session)
        self.reference, self.current = QComboBox(), QComboBox()
        self.reference.activated.connect(self._choose_reference)
        self.current.activated.connect(lambda place: session.select(when=self._visits[place]))
        self.linked = QCheckBox(self.tr("Lin&k the zoom"))
        self.linked.setChecked(True)
        self.linked.setToolTip(self.tr("Both photographs show the same place, measured from each one's disc"))
        self.linked.toggled.connect(partial(self._follow, self.right, self.left))
        self.zoom = button(self.tr("&Zoom to the disc"), self.right.photo.toggle_zoom)
        self.flicker, self.red_free = QCheckBox(self.tr("Flicke&r")), QCheckBox(self.tr("Re&d-free"))
        self.flicker.setToolTip(
            self.tr("The right photograph alternates with the left one, aligned by its vessels")
        )
        self.flicker.toggled.connect(self._align)
        for leader, other in ((self.left, self.right), (self.right, self.left)):
            leader.photo.looked.connect(partial(self._follow, leader, other))
            other.arrived.connect(partial(self._follow, leader, other))
            leader.photo.pointed.connect(other.photo.show_crosshair)
            leader.photo.loaded.connect(self._align)
            self.red_free.toggled.connect(leader.photo.set_red_free)
        names = label(self.tr("C&ompare")), label(self.tr("&with"))
        for name, box in zip(names, (self.reference, self.current), strict=True):
            name.setBuddy(box)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        controls = row(
            names[0],
            self.reference,
            names[1],
            self.current,
            None,
            self.flicker,
            self.red_free,
            self.linked,
            self.zoom,
        )
        sides = QGridLayout()
        sides.setHorizontalSpacing(14)
        sides.setVerticalSpacing(4)
        sides.setRowStretch(0, 1)
        for place, side in enumerate((self.left, self.right)):
            sides.addWidget(side, 0, place)
            sides.addWidget(side.inputs, 1, place, Qt.AlignmentFlag.AlignTop)
            sides.setColumnStretch(place, 1)
        self._content = container(column(controls, sides, spacing=5))
        self.empty = EmptyView(
            "", self.tr("Drop the photographs or fields of another visit on the window, to compare them.")
        )
        layout = column(self._content, self.empty)
        layout.setContentsMargins(0, 5, 0, 0)
        self.setLayout(layout)

    def show_chart(self, chart: Chart) -> None:
        session, eye = self.session, self.session.eye
        exams: list[Examination] = [*chart.photographs, *chart.fields]
        shown = {exam.when for exam in exams if exam.eye is eye}
        self._visits = [when for when in chart.visits(eye) if when in shown]
        self._content.setVisible(len(shown) > 1)
        self.empty.setVisible(len(shown) < 2)
        if len(shown) < 2 or session.when is None:
            heading = self.tr("{0} has fewer than two visits with a photograph or a field")
            self.empty.heading.setText(heading.format(translated(eye.label)))
            return
        if session.when not in shown:  # the timeline is on a visit of the other eye, or of OCT alone
            self._visits = [when for when in chart.visits() if when in shown or when == session.when]
        if self._subject != (chart.patient.key, eye) or self._reference not in shown:
            self._subject = chart.patient.key, eye
            self._reference = next(when for when in self._visits if when != session.when)
        assert self._reference is not None
        for box, side, when in (
            (self.reference, self.left, self._reference),
            (self.current, self.right, session.when),
        ):
            with QSignalBlocker(box):
                box.clear()
                box.addItems([str(visit) for visit in self._visits])
                box.setCurrentIndex(self._visits.index(when))
            side.show_visit(chart, eye_visit(chart, eye, when, session.preferred))
        self._align()

    def _align(self) -> None:
        session = self.session
        earlier, later = (side.visit and side.visit.photograph for side in (self.left, self.right))
        session.tasks.cancel(self)
        self.right.photo.flicker_with(None)
        self.flicker.setEnabled(bool(earlier and later and earlier is not later))
        if earlier and later and self.flicker.isEnabled() and self.flicker.isChecked():
            estimator = session.models.get(LibraryEstimator)

            def work() -> QImage:
                from vfdesk.imaging.registration import aligned_photograph

                one, other = (estimator.picture(each).pixels for each in (earlier, later))
                return to_image(
                    aligned_photograph(
                        one, estimator.examine(earlier).box, other, estimator.examine(later).box
                    )
                )

            session.tasks.run(work, self.right.photo.flicker_with, owner=self, channel=self)

    def _choose_reference(self, place: int) -> None:
        self._reference = self._visits[place]
        self._outdate()

    def _follow(self, leader: VisitColumn, other: VisitColumn, *_: object) -> None:
        if self.linked.isChecked():
            other.photo.follow(leader.photo)
