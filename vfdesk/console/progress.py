"""Shows the progress of long work on standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from vfdesk.modelling.training.progress import Progress, Report


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def progress_printer(as_json: bool) -> Report:
    """Prints a line for each epoch, and for each twentieth of other work. The window reads the JSON form."""

    def report(step: Progress) -> None:
        if step.training_loss is None and step.done < step.total and step.done % max(1, step.total // 20):
            return
        figures = {"loss": step.training_loss, "held-out error": step.held_out_error}
        text = "".join(f", {name} {value:.3f}" for name, value in figures.items() if value is not None)
        line = json.dumps(asdict(step)) if as_json else f"{step.stage}: {step.done} of {step.total}{text}"
        print(line, file=sys.stderr, flush=True)

    return report
