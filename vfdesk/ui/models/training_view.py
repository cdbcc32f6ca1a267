"""Starts, watches, stops and resumes a training run."""

from collections import defaultdict
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QProgressBar, QWidget

from vfdesk.clinic.training_runs import TrainingRun, plan_run, unfinished_runs
from vfdesk.edition import torch_is_installed
from vfdesk.errors import RefusalError
from vfdesk.modelling.model_kind import model_kinds
from vfdesk.modelling.training.progress import Progress
from vfdesk.modelling.training.request import require_training
from vfdesk.plots.evaluation import Curves
from vfdesk.plots.panel import Message, Panel
from vfdesk.ui.models.training_form import TrainingForm
from vfdesk.ui.models.training_process import TrainingProcess
from vfdesk.widgets.builders import button, column, container, label, named, row, say
from vfdesk.widgets.plot_view import PlotView
from vfdesk.widgets.session import Session

Curve = list[tuple[float, float]]


class TrainingView(QWidget):
    trained = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.process = session, TrainingProcess(self)
        self._run: TrainingRun | None = None
        self._last_refusal, self._was_stopped = "", False
        self.losses: dict[str, Curve] = defaultdict(list)
        self._errors: dict[str, Curve] = defaultdict(list)
        self.form, self.runs = TrainingForm(), named(QComboBox(), self.tr("Unfinished runs"))
        self.start = button(self.tr("&Start training"), self._start, primary=True)
        self.stop = button(self.tr("Stop"), self.halt)
        self.resume = button(self.tr("&Resume"), lambda: self._launch(self.runs.currentData()))
        self.discard = button(self.tr("Discard"), self._discard)
        self._unfinished = container(
            column(label(self.tr("Unfinished"), "strong"), row(self.runs, self.resume, self.discard))
        )
        self.status = label(
            self.tr("A model is trained for each fold, and then one on every patient."), wrap=True
        )
        self._bar = named(QProgressBar(textVisible=False), self.tr("Progress of this stage"))
        self._plots = PlotView(session), PlotView(session)
        self.messages = named(QPlainTextEdit(readOnly=True), self.tr("Rows left out"))
        self.messages.hide()
        self.messages.setFixedHeight(110)
        side = container(
            column(self.form, row(self.start, self.stop, None), self._unfinished, None, spacing=14)
        )
        side.setFixedWidth(360)
        watch = column(self.status, self._bar, *self._plots, self.messages)
        self.setLayout(row(side, watch, spacing=16, margin=8))
        self.process.advanced.connect(self._advance)
        self.process.refused.connect(self._note_refusal)
        self.process.ended.connect(self._end)
        self._draw(0)
        self._list_runs()
        try:
            require_training()
        except RefusalError as refusal:
            tasks = ", ".join(task for kind in model_kinds() if not kind.has_network for task in kind.tasks)
            text = self.tr("{0} The task {1}, which needs no network, works here.").format(refusal, tasks)
            self._say(text if tasks else str(refusal), problem=True)
            self.form.task.currentIndexChanged.connect(self._enable)

    def halt(self) -> None:
        self._was_stopped = True
        self.process.stop()

    def _start(self) -> None:
        library, choices = self._session.library, self.form.choices()

        def plan() -> TrainingRun:
            run = plan_run(library, choices)
            run.remember()
            return run

        self.start.setEnabled(False)
        self._unfinished.hide()
        self._session.tasks.run(plan, self._launch, failed=self._refused, owner=self, in_order=True)

    def _refused(self, message: str) -> None:
        self._say(message, problem=True)
        self._enable()

    def _launch(self, run: TrainingRun) -> None:
        if run != self._run:
            self.losses.clear()
            self._errors.clear()
        self._run, self._last_refusal, self._was_stopped = run, "", False
        self.messages.clear()
        self.messages.hide()
        self._say(self.tr("Starting {0}…").format(run.name))
        self._bar.setRange(0, 0)
        self.process.start(run)
        self._enable()

    def _discard(self) -> None:
        self._list_runs(self.runs.currentData().forget)

    def _list_runs(self, first: Callable[[], object] = lambda: None) -> None:
        def work() -> list[TrainingRun]:
            first()
            return unfinished_runs()

        self.runs.clear()
        self._enable()
        self._session.tasks.run(work, self._show_runs, failed=self._refused, owner=self, in_order=True)

    def _show_runs(self, runs: list[TrainingRun]) -> None:
        self.runs.clear()
        for run in runs:
            self.runs.addItem(run.name, run)
        self._enable()

    def _advance(self, step: Progress) -> None:
        self._say(self.tr("{0}: {1} of {2}").format(step.stage, step.done, step.total))
        self._last_refusal = ""
        self._bar.setRange(0, max(step.total, 1))
        self._bar.setValue(step.done)
        if step.training_loss is not None:
            self.losses[step.stage].append((step.done, step.training_loss))
            if step.held_out_error is not None:
                self._errors[step.stage].append((step.done, step.held_out_error))
            self._draw(step.total)

    def _note_refusal(self, message: str) -> None:
        self._last_refusal = message
        self.messages.appendPlainText(message)
        self.messages.show()

    def _end(self, has_model: bool) -> None:
        assert self._run is not None
        # A run that was refused before it made anything leaves its name free for another try.
        if has_model or not (self._was_stopped or self._run.folder.exists()):
            self._list_runs(self._run.forget)
        else:
            self._list_runs()
        if has_model:
            self._say(self.tr("{0} is ready. Evaluate it before you use it.").format(self._run.name))
            self.trained.emit(self._run.name)
        elif self._was_stopped:
            self._say(self.tr("Stopped. Resume goes on from the last finished epoch."))
        else:
            ended = self.tr("Training ended early, perhaps for lack of memory. Resume it to go on.")
            self._say(self._last_refusal or ended, problem=True)

    def _say(self, text: str, problem: bool = False) -> None:
        say(self.status, text, "warning" if problem else "")

    def _enable(self) -> None:
        running = self.process.is_running
        can_train = torch_is_installed() or not self.form.kind.has_network
        self.form.setEnabled(not running)
        self.start.setEnabled(can_train and not running)
        self.stop.setEnabled(running)
        self._bar.setVisible(running)
        self._unfinished.setVisible(not running and self.runs.count() > 0)

    def _draw(self, epochs: int) -> None:
        panels = (
            Panel(self.tr("Training loss"), None, self.tr("By epoch")),
            Panel(
                self.tr("Error on the held-out fold"),
                None,
                self.tr("By epoch, before calibration; MAE in dB for a field"),
            ),
        )
        for view, panel, curves in zip(self._plots, panels, (self.losses, self._errors), strict=True):
            waiting = Message(panel, self.tr("The curve is drawn here as training goes on."))
            view.set_plot(Curves(panel, dict(curves), epochs) if curves else waiting)
