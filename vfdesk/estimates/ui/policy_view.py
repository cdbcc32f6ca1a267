"""The Explain tab's mode for a policy: its choice, its occlusion maps, and the structure-function map."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from vfdesk.clinic.visits import EyeVisit
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.estimates.clinic.visits import VisitEstimate, can_estimate, estimate_visit, occlude_sources
from vfdesk.estimates.reports import eye_panels
from vfdesk.library.records import Chart
from vfdesk.paper.saving import replacing
from vfdesk.plots.grid_plot import FieldPoint
from vfdesk.progress import Progress
from vfdesk.subjects.oct.plots.choice import choice_plot, fused_plot, source_plots
from vfdesk.subjects.oct.plots.source_maps import point_map
from vfdesk.subjects.oct.plots.structure import PointDisc, bundle_map, polar_map, sector_map
from vfdesk.subjects.oct.reports import FRAME_MS, write_animation
from vfdesk.subjects.oct.results import Fusion, Occlusions
from vfdesk.widgets.builders import Choice, EmptyView, button, column, container, label, row
from vfdesk.widgets.file_dialogs import ask_to_save
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

_CHOICE, _OCCLUSION, _STRUCTURE, _MESSAGE = range(4)  # the pages, in the order of the stack


class PolicyView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._visit: EyeVisit | None = None
        self.result: VisitEstimate | None = None
        self.occlusions: Occlusions | None = None
        self.point: FieldPoint | None = None  # stays after the pointer has left
        self._build_controls()
        self._build_pages()
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self.step)
        session.hover_changed.connect(self._follow_hover)

    def _build_controls(self) -> None:
        pages = {
            _CHOICE: self.tr("Choice"),
            _OCCLUSION: self.tr("Occlusion"),
            _STRUCTURE: self.tr("Structure map"),
        }
        self.page = Choice(self.tr("Show"), pages)
        self.hard = Choice(self.tr("Fusion"), {False: self.tr("Soft"), True: self.tr("Hard")})
        self.hard.setToolTip(self.tr("Soft weighs both sources, and is what is reported. Hard takes one."))
        for choice in (self.page, self.hard):
            choice.chosen.connect(self._draw)
        self.play = button(self.tr("Pla&y"), lambda: self._set_playing(not self._timer.isActive()))
        self.export = button(self.tr("Export the &animation…"), self._ask_file)
        self.controls = container(row(self.page, self.hard, self.play, self.export, None))

    def _build_pages(self) -> None:
        self.fields, self.maps, self.structure = (
            [PlotView(self._session) for _ in range(count)] for count in (6, 3, 4)
        )
        fields, structure = QGridLayout(), QGridLayout()
        for place, view in enumerate(self.fields):
            fields.addWidget(view, *divmod(place, 3))
        spans = ((0, 0, 2, 2), (0, 2, 2, 1), (0, 3, 1, 1), (1, 3, 1, 1))
        for view, span in zip(self.structure, spans, strict=True):
            structure.addWidget(view, *span)
        for place in range(4):
            structure.setColumnStretch(place, 1)
        self.message, self._pages = EmptyView("", ""), QStackedWidget()
        for layout in (fields, row(*self.maps), structure):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(4)
            self._pages.addWidget(container(layout))
        self._pages.addWidget(self.message)
        self.notes = label(role="warning", wrap=True)
        whole = column(self._pages, self.notes, spacing=2)
        whole.setStretch(0, 1)
        self.setLayout(whole)

    @property
    def _fusion(self) -> Fusion | None:
        return self.result.fusion if self.result else None

    def show_chart(self, chart: Chart) -> None:
        session, visit = self._session, self._session.visit()
        for channel in (self, self.maps[0]):
            session.tasks.cancel(channel)
        self._visit, self.result, self.occlusions, self.point = visit, None, None, None
        if visit is None or not can_estimate(chart, visit):
            self._say_no_policy("")
            return
        self._say(self.tr("Working…"), "")
        work = partial(
            estimate_visit, session.models.get(LibraryEstimator), chart, visit, 0.0, session.preferred
        )
        session.tasks.run(work, self._show, failed=self._say_no_policy, owner=self, channel=self)

    def _show(self, result: VisitEstimate) -> None:
        self.result = result
        if result.fusion is None:
            self._say_no_policy(" ".join(result.estimate.notes))
            return
        field = result.fusion.soft.field
        self.point = FieldPoint(self._session.eye, field.grid, int(field.index_db.argsort()[0]))
        self._draw()

    def _say_no_policy(self, reason: str) -> None:
        text = self.tr("It needs a ring scan of this eye, or a photograph and RNFL values. Drop them here.")
        self._say(self.tr("No policy has made this estimate"), f"{reason}\n\n{text}".strip())

    def _say(self, heading: str, text: str) -> None:
        self.message.say(heading, text)
        self._turn_to(_MESSAGE)

    def _turn_to(self, page: int) -> None:
        self._set_playing(False)
        self._pages.setCurrentIndex(page)
        self.page.setEnabled(self._fusion is not None)
        self.hard.setVisible(page == _CHOICE)
        for each in (self.play, self.export):
            each.setVisible(page == _OCCLUSION)
        self.notes.setText(" ".join(self._fusion.soft.notes) if self._fusion else "")

    def _draw(self) -> None:
        fusion, page, tasks = self._fusion, self.page.value(), self._session.tasks
        if fusion is None or self.result is None:
            return
        if page == _CHOICE:
            tasks.cancel(self.maps[0])
            self._draw_choice(fusion)
        elif self.occlusions:
            self._draw_maps(fusion, self.occlusions)
        else:
            text = self.tr("Hiding each part of both inputs in turn")
            self._say(f"{text}…", self.tr("The top bar shows the progress, and can stop it."))
            if not any(task.channel is self.maps[0] and not task.stop.is_set() for task in tasks.running):
                work = partial(occlude_sources, self._session.models.get(LibraryEstimator), self.result)
                failed = partial(self._say, self.tr("The maps could not be made"))
                tasks.run_long(
                    text,
                    work,
                    self._show_occlusions,
                    failed=failed,
                    cancelled=self._give_up,
                    owner=self,
                    channel=self.maps[0],
                )
            return
        self._turn_to(page)

    def _draw_choice(self, fusion: Fusion) -> None:
        assert self._visit and self.result
        visit, style, hard = self._visit, self._session.field_style, self.hard.value()
        image, oct_ = source_plots(fusion, visit.eye, style)
        plots = (
            *(image, choice_plot(fusion, visit.eye), oct_),
            eye_panels.measured_plot(visit, style),
            fused_plot(fusion, hard, visit.eye, style),
            eye_panels.comparison_plot(visit, self.result, style, self.result.hard if hard else None),
        )
        for view, plot in zip(self.fields, plots, strict=True):
            view.set_plot(plot)

    def _draw_maps(self, fusion: Fusion, occlusions: Occlusions) -> None:
        grid, eye = fusion.soft.field.grid, self._session.eye
        self.maps[0].set_plot(fused_plot(fusion, False, eye, self._session.field_style))
        self.structure[0].set_plot(polar_map(occlusions, grid, eye))
        self.structure[2].set_plot(sector_map(grid, eye))
        self.structure[3].set_plot(bundle_map(grid, eye))
        self._draw_point()

    def _draw_point(self) -> None:
        fusion, occlusions, point = self._fusion, self.occlusions, self.point
        if fusion and occlusions and point:
            for view, source in zip(self.maps[1:], (occlusions.image, occlusions.oct), strict=True):
                view.set_plot(point_map(source, point, fusion.soft.model))
            self.structure[1].set_plot(PointDisc(occlusions, point))

    def _show_occlusions(self, occlusions: Occlusions) -> None:
        self.occlusions = occlusions
        self._draw()

    def _give_up(self) -> None:
        if not any(task.channel is self.maps[0] for task in self._session.tasks.running):
            self.page.set_value(_CHOICE)
            self._draw()

    def _follow_hover(self) -> None:
        hovered, point = self._session.hovered, self.point
        if hovered and point and self.isVisible() and hovered.eye is point.eye:
            index = hovered.index_on(point.grid)
            if index is not None and not point.grid.blind_spot[index]:
                self.point = FieldPoint(point.eye, point.grid, index)
                self._draw_point()

    def step(self) -> None:
        """Moves the animation on to the next point, which every view then marks."""
        if point := self.point:
            count = len(point.grid)
            following = ((point.index + ahead) % count for ahead in range(1, count))
            index = next(index for index in following if not point.grid.blind_spot[index])
            self._session.hover(FieldPoint(point.eye, point.grid, index))

    def _set_playing(self, playing: bool) -> None:
        self._timer.start() if playing else self._timer.stop()
        self.play.setText(self.tr("Pa&use") if playing else self.tr("Pla&y"))

    def hideEvent(self, _event: QHideEvent) -> None:
        self._set_playing(False)

    def _ask_file(self) -> None:
        name = f"occlusion_{self._session.eye.value}.gif"
        ask_to_save(self, self.tr("Export the animation"), name, self._write, ["GIF (*.gif)"])

    def _write(self, path: Path) -> None:
        session, fusion, occlusions = self._session, self._fusion, self.occlusions
        if not (fusion and occlusions and session.chart):
            return
        eye, patient = session.eye, session.chart.patient

        def work(progress: Progress) -> None:
            detail = f"occlusion maps to {path.resolve()}"
            with replacing(path, lambda: session.library.audit.record_export(patient.key, detail)) as draft:
                write_animation(draft, fusion, occlusions, eye, progress, patient.simulated)

        saved = self.tr("Saved {0}").format(path)
        session.tasks.run_long(self.tr("Writing the animation"), work, lambda _: session.tell(saved))
