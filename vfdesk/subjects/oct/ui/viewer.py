"""One OCT examination: its images, its layers and its RNFL thickness."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QSlider, QWidget

from vfdesk.clinic.oct.visits import OctExam, rnfl_of
from vfdesk.exams.scan import Scan
from vfdesk.library.kinds.table import exam_label
from vfdesk.library.records import StoredScan
from vfdesk.paper import oct_panels
from vfdesk.plots.oct.marks import Mark
from vfdesk.plots.panel import Message, Panel
from vfdesk.subjects.oct.ui.bscan_view import BscanView
from vfdesk.subjects.oct.ui.mark_view import Marker, MarkView
from vfdesk.widgets.builders import Choice, column, container, label, named, row
from vfdesk.widgets.plot_view import ARROWS, PlotView
from vfdesk.widgets.session import Session

_MARK_STEP = 1 / 72  # 5° of a ring


class OctViewer(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.exam: OctExam | None = None
        self.scan: Scan | None = None
        self.marker = Marker(self)
        self.infrared, self.profile, self.quadrants, self.sectors = (
            MarkView(session, self.marker) for _ in range(4)
        )
        self.bscan = BscanView(session, self.marker)
        self.facts = PlotView(session)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), self.tr("B-scan"))
        self.slider.setFixedWidth(220)
        self.slider.setToolTip(self.tr("Up and Down, or the wheel, step through the volume"))
        self.readout = label(role="strong")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.layers = QCheckBox(self.tr("La&yers"))
        self.layers.setChecked(True)
        self.stretch = Choice(self.tr("Depth"), {1: self.tr("True scale"), 2: "× 2", 4: "× 4"})
        self.stretch.setToolTip(self.tr("Stretches the B-scan in depth"))
        self._lay_out()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(
            self.tr("OCT viewer: Left and Right move along the scan, Up and Down through it")
        )
        for changed in (self.slider.valueChanged, self.layers.toggled, self.stretch.chosen):
            changed.connect(self._show_images)
        self.marker.moved.connect(self._read_out)
        self.marker.picked.connect(self.slider.setValue)
        self.marker.stepped.connect(self._step)

    def _lay_out(self) -> None:
        tools = row(self.slider, self.layers, self.stretch, spacing=12)
        tools.insertWidget(1, self.readout, 1)
        self._section = container(column(self.bscan, tools, spacing=4))
        left, right, thickness = column(spacing=6), column(spacing=6), row(spacing=6)
        for layout, parts in (
            (left, {self.infrared: 7, self.facts: 3}),
            (thickness, {self.profile: 2, self.quadrants: 1, self.sectors: 1}),
        ):
            for view, share in parts.items():
                layout.addWidget(view, share)
        self._thickness = container(thickness)
        right.addWidget(self._section, 6)
        right.addWidget(self._thickness, 4)
        whole = row(spacing=6)
        whole.addLayout(left, 3)
        whole.addLayout(right, 7)
        self.setLayout(whole)

    def show_exam(self, exam: OctExam) -> None:
        """Shows at once what the chart holds. A scan's images follow with `show_scan` or `show_problem`."""
        if self.exam is None or self.exam.key != exam.key:
            self.scan = None
            self.marker.move(None)
            self.slider.hide()
            self.infrared.set_plot(Message(Panel(self.tr("Infrared"), exam.eye), ""))
            self.bscan.show_message(Panel(exam_label(exam), exam.eye), self.tr("Reading…"))
        self.exam, rnfl = exam, rnfl_of(exam)
        profile, sectors = (oct_panels.profile_plots(rnfl, exam.eye) if rnfl else None) or (None, None)
        quadrants = oct_panels.quadrant_plot(rnfl, exam.eye) if rnfl else None
        for view, plot in {self.profile: profile, self.quadrants: quadrants, self.sectors: sectors}.items():
            view.set_plot(plot)
            view.setVisible(plot is not None)
        self._thickness.setVisible(rnfl is not None)
        for part in (self.infrared, self._section):
            part.setVisible(isinstance(exam, StoredScan))
        self.facts.set_plot(oct_panels.oct_facts(exam, self.scan))

    def show_scan(self, scan: Scan) -> None:
        self.slider.setRange(0, len(scan.bscans) - 1)
        self.slider.setValue(len(scan.bscans) // 2)
        self.slider.setVisible(len(scan.bscans) > 1)
        self.layers.setEnabled(bool(scan.layers_px))
        has_scale = scan.lateral_mm_per_px and scan.axial_mm_per_px
        self.stretch.buttons[1].setText(self.tr("True scale") if has_scale else self.tr("As stored"))
        self.scan = scan
        self._show_images()
        if self.exam:
            self.facts.set_plot(oct_panels.oct_facts(self.exam, scan))

    def show_problem(self, message: str) -> None:
        self.bscan.show_message(Panel(self.tr("B-scan")), message)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ARROWS or self.scan is None:
            super().keyPressEvent(event)
            return
        right, up = ARROWS[event.key()]
        self._step(up)
        if right:
            along = self.marker.mark.along + right * _MARK_STEP if self.marker.mark else 0
            self.marker.move(Mark(round(along, 9) % 1))

    def _step(self, up: int) -> None:
        """Up on the keyboard is up on the infrared image, whichever way the volume was scanned."""
        if self.scan is not None:
            paths_mm = self.scan.paths_mm
            runs_down = paths_mm is not None and paths_mm[-1, :, 1].mean() > paths_mm[0, :, 1].mean()
            self.slider.setValue(self.slider.value() + (-up if runs_down else up))

    def _show_images(self) -> None:
        if self.exam and self.scan:
            shown = (self.scan, self.exam.eye, self.slider.value())
            self.infrared.set_plot(oct_panels.infrared_plot(*shown))
            self.bscan.show_bscan(
                oct_panels.bscan_plot(*shown, self.stretch.value(), self.layers.isChecked())
            )
            self._read_out()

    def _read_out(self) -> None:
        scan, mark = self.scan, self.marker.mark
        self.readout.setText(
            oct_panels.mark_text(scan, self.slider.value(), mark) if scan and mark and not mark.arc else ""
        )
