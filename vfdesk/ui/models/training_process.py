"""Training in a process of its own, so that torch never enters the window's and a crash spares it."""

import json

from PySide6.QtCore import QObject, QProcess, Signal

from vfdesk.clinic.training_runs import TrainingRun
from vfdesk.modelling.training.progress import Progress
from vfdesk.processes import module_command


class TrainingProcess(QObject):
    advanced = Signal(Progress)
    refused = Signal(str)  # a row that is left out, or the reason why the run ends
    ended = Signal(bool)  # whether there is a model

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process, self._has_model = QProcess(self), False
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.readyReadStandardError.connect(self._read)
        self._process.finished.connect(self._finish)
        self._process.errorOccurred.connect(self._fail)

    @property
    def is_running(self) -> bool:
        return self._process.state() is not QProcess.ProcessState.NotRunning

    def start(self, run: TrainingRun) -> None:
        self._has_model = False
        program, *arguments = module_command("vfdesk", *run.arguments)
        self._process.start(program, arguments)

    def stop(self) -> None:
        """Stopping is safe at any moment: every file of a run is written whole or not at all."""
        self._process.kill()
        self._process.waitForFinished(5000)

    def _read(self) -> None:
        for channel in QProcess.ProcessChannel:
            self._process.setReadChannel(channel)
            while self._process.canReadLine():
                self._interpret(bytes(self._process.readLine().data()))

    def _interpret(self, line: bytes) -> None:
        try:
            record = json.loads(line)
        except ValueError:
            return  # a library's warning
        if not isinstance(record, dict):
            return
        if "stage" in record:
            self.advanced.emit(Progress(**record))
        elif "error" in record:
            self.refused.emit(record["error"])
        self._has_model |= "metrics" in record

    def _finish(self) -> None:
        self._read()
        self.ended.emit(self._has_model)

    def _fail(self, error: QProcess.ProcessError) -> None:
        if error is QProcess.ProcessError.FailedToStart:
            self.refused.emit(self.tr("The training process could not be started. Reinstall vfdesk."))
            self.ended.emit(False)
