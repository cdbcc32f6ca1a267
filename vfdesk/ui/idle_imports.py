"""Imports the rest of the program while the window is idle, so that no first click waits for it."""

import gc
import pkgutil
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

import vfdesk
from vfdesk.widgets.tasks import Tasks

_FIRST_PAUSE_MS, _PAUSE_MS = 200, 80
# What opening a patient needs comes first. Large libraries are steps of their own, to keep each step short.
_FIRST = (
    "vfdesk.estimates.clinic.photographs",
    "vfdesk.follow_up.ui.overview_tab",
    "vfdesk.estimates.ui.fields_tab",
    "onnxruntime",
    "vfdesk.estimates.clinic.cases",  # and with it the estimator
    "scipy.special",
    "scipy.linalg",
    "scipy.sparse.linalg",
    "scipy.optimize",
    "scipy.ndimage",
    "pydicom",
)


class IdleImports(QObject):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._tasks = tasks
        self._modules = list(_FIRST)
        self._was_busy = False
        self._imported = 0
        self._settling = QTimer(self, interval=_PAUSE_MS)
        self._settling.timeout.connect(self._settle_imports)
        self._settling.start()
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._step)
        QTimer.singleShot(
            _FIRST_PAUSE_MS, self, partial(tasks.run, window_modules, self._begin, channel=self)
        )

    @property
    def finished(self) -> bool:
        return not self._modules

    def _begin(self, modules: list[str]) -> None:
        self._modules += modules
        self._timer.start()

    def _step(self) -> None:
        if self._tasks.running or self._was_busy:  # what other work has brought is drawn first
            self._was_busy = bool(self._tasks.running)
            self._timer.start()
        else:  # a module that fails is reported by whatever needs it
            work = partial(import_module, self._modules[0])
            self._tasks.run_alone(work, self._stepped, channel=self)

    def _stepped(self, _outcome: object) -> None:
        del self._modules[0]
        if self._modules:
            self._step()
        else:
            self._settle_imports()
            self._settling.stop()

    def _settle_imports(self) -> None:
        """Hides newly imported objects from the garbage collector, whichever thread imported them.

        A search for cycles through all of them would stop every thread for 0.1 s.
        """
        if len(sys.modules) != self._imported:
            self._imported = len(sys.modules)
            gc.freeze()


def window_modules() -> list[str]:
    """Lists the window's modules by their files, since walking a package would import it."""
    root = Path(vfdesk.__file__).parent
    return sorted(_modules_under(root, "vfdesk"), key=lambda name: not name.startswith("vfdesk.ui."))


def _modules_under(folder: Path, package: str) -> Iterator[str]:
    for module in pkgutil.iter_modules([str(folder)]):
        name = f"{package}.{module.name}"
        if module.ispkg:
            yield from _modules_under(folder / module.name, name)
        elif ".ui." in name or package == "vfdesk.widgets":
            yield name
