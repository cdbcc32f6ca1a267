"""Where in the photograph each point of the estimate comes from, the disc's outlines, and a policy."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from vfdesk.estimates.clinic.explanations import ExplainedPhotograph, explain, occlude, save_outlines
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.ui.policy_view import PolicyView
from vfdesk.exams.explanation import Explanation, Method
from vfdesk.imaging.outlines import Outlines
from vfdesk.library.records import Chart
from vfdesk.plots.fields import estimate_plot
from vfdesk.plots.overlay import Overlays, clusters_of
from vfdesk.plots.panel import Message, Panel
from vfdesk.subjects.photo.ui.outline_editor import OutlineEditor
from vfdesk.widgets.builders import Choice, button, column, container, label, named, row
from vfdesk.widgets.patient_tab import PatientTab
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_OVERLAY_PX = 512


class ExplainTab(PatientTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.explained: ExplainedPhotograph | None = None
        self._patient_key: int | None = None
        self._occlusion: Explanation | None = None
        self._overlays: Overlays | None = None
        self._point: int | None = None  # stays after the pointer has left, so that its map can be looked at
        self.overlay, self.field, self.editor = PlotView(session), PlotView(session), OutlineEditor(session)
        self._build_controls()
        views = row()
        for view, share in ((self.overlay, 9), (self.field, 7), (self.editor, 6)):
            views.addWidget(view, share)
        opacity_label = label(self.tr("&Opacity"))
        opacity_label.setBuddy(self.opacity)
        controls = row(self.method, self.extent, self.subject, opacity_label, self.opacity, None, self.reset)
        self._lay_out_modes(container(controls), container(views))
        self.editor.edited.connect(lambda: self._save_outlines(self.editor.outlines))
        session.hover_changed.connect(self._follow_hover)

    def _lay_out_modes(self, controls: QWidget, views: QWidget) -> None:
        self.policy = PolicyView(self.session)
        self.explains_policy = Choice(
            self.tr("Explain"), {False: self.tr("Photograph"), True: self.tr("Policy")}
        )
        self.explains_policy.chosen.connect(self._outdate)
        self._by_mode = {False: (controls, views), True: (self.policy.controls, self.policy)}
        top = row(self.explains_policy, controls, self.policy.controls, spacing=24)
        whole = column(top, views, self.policy, margin=6)
        for place in (1, 2):
            whole.setStretch(place, 1)
        self.setLayout(whole)
        self._show_mode()

    def _show_mode(self) -> None:
        for mode, widgets in self._by_mode.items():
            for widget in widgets:
                widget.setVisible(mode == self.explains_policy.value())

    def _build_controls(self) -> None:
        methods = {Method.HEATMAP: self.tr("Heatmap"), Method.OCCLUSION: self.tr("Occlusion")}
        self.method = Choice(self.tr("Method"), methods)
        self.extent = Choice(self.tr("Show"), {True: self.tr("Disc"), False: self.tr("All that it sees")})
        for choice in (self.method, self.extent):
            choice.chosen.connect(self._prepare_overlays)
        self.subject = named(QComboBox(placeholderText=self.tr("One point")), self.tr("Cluster"))
        self.subject.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.subject.activated.connect(lambda: self._show_point(None))
        self.opacity = named(QSlider(Qt.Orientation.Horizontal), self.tr("Opacity"))
        self.opacity.setRange(0, 100)
        self.opacity.setValue(80)
        self.opacity.setFixedWidth(120)
        self.opacity.valueChanged.connect(self._draw)
        self.reset = button(self.tr("Reset outlines"), partial(self._save_outlines, None))

    def show_chart(self, chart: Chart) -> None:
        session, visit = self.session, self.session.visit()
        photograph = visit.photograph if visit else None
        if chart.patient.key != self._patient_key:
            self._patient_key = chart.patient.key
            self.explains_policy.set_value(bool(chart.scans and not chart.photographs))
        self._show_mode()
        if self.explains_policy.value():
            self._clear("")
            self.policy.show_chart(chart)
            return
        shown = self.explained.photograph if self.explained else None
        if not (
            photograph
            and shown
            and (photograph.key, photograph.corrected_box) == (shown.key, shown.corrected_box)
        ):
            self._clear(
                self.tr("Working…") if photograph else self.tr("No photograph of this eye. Drop one here.")
            )
        if photograph:
            work = partial(explain, session.models.get(LibraryEstimator), photograph)
            session.tasks.run(
                work, self._show, failed=partial(self._clear, warning=True), owner=self, channel="explain"
            )

    def _clear(self, text: str, warning: bool = False) -> None:
        for channel in ("explain", "occlusion"):
            self.session.tasks.cancel(channel)
        self.explained = self._occlusion = self._overlays = None
        # Occlusion takes seconds, so it is never started by stepping to another photograph.
        self.method.set_value(Method.HEATMAP)
        self.overlay.set_plot(Message(Panel(self.tr("Heatmap"), self.session.eye), text, warning))
        self.field.set_plot(Message(Panel(self.tr("Estimated field"), self.session.eye), ""))
        self.editor.show_message(self.session.eye, "")
        self.reset.setEnabled(False)

    def _show(self, explained: ExplainedPhotograph) -> None:
        self.explained, photograph, heatmaps = explained, explained.photograph, explained.heatmaps
        if self._occlusion and self._occlusion.model != heatmaps.model:
            self._occlusion = None
        plot = estimate_plot(explained.estimate, photograph.eye, self.session.field_style)
        subtitle = self.tr("Photograph of {0} alone. Hover a point.").format(photograph.when)
        self.field.set_plot(replace(plot, panel=replace(plot.panel, subtitle=subtitle)))
        edited = photograph.outlines is not None
        if isinstance(explained.outlines, Outlines):
            self.editor.show_outlines(
                photograph.eye, explained.image, heatmaps.box, explained.outlines, edited
            )
        else:
            self.editor.show_message(photograph.eye, str(explained.outlines))
        self.reset.setEnabled(edited)
        subjects = [self.tr("Whole field"), *clusters_of(heatmaps)]
        if subjects != [self.subject.itemText(place) for place in range(self.subject.count())]:
            self.subject.clear()
            self.subject.addItems(subjects)
            self.subject.setCurrentIndex(0)
            self._point = None
        self._prepare_overlays()

    def _prepare_overlays(self) -> None:
        explained, tasks = self.explained, self.session.tasks
        if explained is None:
            return
        explanation = explained.heatmaps if self.method.value() is Method.HEATMAP else self._occlusion
        if explanation:
            tasks.cancel("occlusion")
            self._overlays = Overlays.of(explanation, explained.image, self.extent.value(), _OVERLAY_PX)
            self._draw()
        elif not self._is_occluding():
            self._overlays, text = None, self.tr("Hiding each part of the photograph in turn")
            self.overlay.set_plot(Message(Panel(self.tr("Occlusion"), explained.photograph.eye), f"{text}…"))
            work = partial(occlude, self.session.models.get(LibraryEstimator), explained.photograph)
            tasks.run_long(
                text, work, self._show_occlusion, cancelled=self._give_up, owner=self, channel="occlusion"
            )

    def _show_occlusion(self, occlusion: Explanation) -> None:
        self._occlusion = occlusion
        self._prepare_overlays()

    def _give_up(self) -> None:
        """A cancelled run can end after a newer one has begun, or ended."""
        if self._occlusion is None and not self._is_occluding():
            self.method.set_value(Method.HEATMAP)
            self._prepare_overlays()

    def _is_occluding(self) -> bool:
        running = self.session.tasks.running
        return any(task.channel == "occlusion" and not task.stop.is_set() for task in running)

    def _follow_hover(self) -> None:
        hovered, overlays = self.session.hovered, self._overlays
        if hovered and overlays and self.isVisible() and hovered.eye is overlays.explanation.eye:
            index = hovered.index_on(overlays.explanation.grid)
            if index is not None and not overlays.explanation.grid.blind_spot[index]:
                self.subject.setCurrentIndex(-1)
                self._show_point(index)

    def _show_point(self, index: int | None) -> None:
        self._point = index
        self._draw()

    def _draw(self) -> None:
        overlays, opacity, name = self._overlays, self.opacity.value() / 100, self.subject.currentText()
        if overlays is None:
            return
        if self._point is not None:
            self.overlay.set_plot(overlays.point_plot(self._point, opacity))
            return
        everywhere = np.flatnonzero(~overlays.explanation.grid.blind_spot)
        points = clusters_of(overlays.explanation).get(name, everywhere)
        subject = self.tr("{0}: the mean of {1} points").format(name, len(points))
        self.overlay.set_plot(overlays.plot(points, subject, opacity))

    def _save_outlines(self, outlines: Outlines | None) -> None:
        if self.explained:
            work = partial(save_outlines, self.session.library, self.explained.photograph, outlines)
            self.session.change(work, failed=self._refuse_outlines)

    def _refuse_outlines(self, message: str) -> None:
        self.session.complain(message)
        if self.explained:
            self._show(self.explained)
