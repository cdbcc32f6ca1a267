"""Works out a figure for each patient who is due, and keeps it in the library."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from vfdesk.clinic.settings_digest import settings_digest
from vfdesk.errors import explained
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.library.figures import KeptFigure, Sweep
from vfdesk.library.records import Chart
from vfdesk.progress import Progress, unwatched

_BATCH_S = 2.0  # of work that one transaction keeps


@dataclass(frozen=True)
class FigureCache:
    estimator: LibraryEstimator
    name: str
    work_out: Callable[[Chart], KeptFigure]
    failure: Callable[[str], KeptFigure]  # stands for a patient whose figure could not be worked out

    def catch_up(
        self, progress: Progress = unwatched, within_s: float = math.inf, only: Collection[int] | None = None
    ) -> int:
        """Gives how many patients are left when time is up. What is done before a cancel is kept too."""
        library, deadline = self.estimator.library, time.monotonic() + within_s
        while True:
            sweep = library.figures.begin_sweep(self.name, settings_digest(library))
            due = [key for key in sweep.due if only is None or key in only]
            left = self._sweep(sweep, due, progress, deadline)
            if left or sweep.settings == settings_digest(library):
                return left

    def _sweep(self, sweep: Sweep, due: list[int], progress: Progress, deadline: float) -> int:
        batch: dict[int, KeptFigure] = {}
        done, kept_at = 0, time.monotonic()
        try:
            for key in due:
                progress(done, len(due))
                batch[key], done = self._figure(key), done + 1
                if (now := time.monotonic()) > deadline:
                    break
                if now > kept_at + _BATCH_S:
                    full, batch, kept_at = batch, {}, now
                    if not self._keep(sweep, full, is_finished=False):
                        return 0
        finally:
            is_finished = done == len(sweep.due)
            if batch or (is_finished and sweep.is_news):
                self._keep(sweep, batch, is_finished)
        return len(due) - done

    def _figure(self, patient_key: int) -> KeptFigure:
        faults = self.estimator.faults
        try:
            figure = self.work_out(self.estimator.library.chart(patient_key))
        except Exception as error:  # one patient's fault must not hide the others' alerts
            return replace(self.failure(explained(error)), is_provisional=True)
        return replace(figure, is_provisional=self.estimator.faults != faults)

    def _keep(self, sweep: Sweep, batch: dict[int, KeptFigure], is_finished: bool) -> bool:
        """Keeps nothing, and gives False, if a setting has changed since the sweep began."""
        library = self.estimator.library
        with library.as_one_change():
            if holds := sweep.settings == settings_digest(library):
                library.figures.keep(sweep, batch, is_finished)
        return holds
