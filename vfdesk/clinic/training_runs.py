"""Training runs started from the window. Each keeps its command, so that it can resume after a restart."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import CARD_FILE, clinic_models_folder, installed_folders
from vfdesk.modelling.model_kind import kind_of_task, task_names
from vfdesk.modelling.training.request import require_training
from vfdesk.phrases import phrase

_SUFFIX = ".run.json"
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")


@dataclass(frozen=True, slots=True)
class TrainingRun:
    name: str
    arguments: list[str]  # of the vfdesk command

    @property
    def folder(self) -> Path:
        return clinic_models_folder() / self.name

    @property
    def _record(self) -> Path:
        return clinic_models_folder() / f"{self.name}{_SUFFIX}"

    def remember(self) -> None:
        clinic_models_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._record.write_text(json.dumps(self.arguments), encoding="utf-8")

    def forget(self) -> None:
        """Removes what an unfinished run has made. A finished model stays."""
        if self.folder.is_dir() and not (self.folder / CARD_FILE).exists():
            shutil.rmtree(self.folder)
        self._record.unlink(missing_ok=True)


@dataclass(frozen=True, slots=True)
class TrainingChoices:
    name: str
    task: str
    table: Path | None  # None takes the library
    pattern: str | None
    start_from: str | None
    backbone: str | None
    epochs: int
    reliability: ReliabilityLimits = ReliabilityLimits.STANDARD
    options: dict[str, str] = field(default_factory=dict)  # the kind's own, by `Option.name`


def plan_run(library: Library, choices: TrainingChoices) -> TrainingRun:
    if kind_of_task(choices.task).has_network:
        require_training()
    name = choices.name.strip().lower()
    if not _NAME.fullmatch(name):
        raise RefusalError("The model needs a plain name", "Use up to 40 letters a to z, digits and hyphens")
    folder = clinic_models_folder() / name
    taken = [other.name for other in installed_folders()] + [run.name for run in unfinished_runs()]
    if folder.exists() or name in taken:
        raise RefusalError(phrase("There is already a model or a run named {}", name), "Choose another name")
    source = (
        {"cohort": choices.table}
        if choices.table
        else {"library": library.location, "pattern": choices.pattern}
    )
    options = source | {
        "out": folder,
        "start-from": choices.start_from,
        "backbone": choices.backbone,
        "epochs": choices.epochs,
        "reliability": choices.reliability,
        **{option.replace("_", "-"): value for option, value in choices.options.items()},
    }
    arguments = [f"--{option}={value}" for option, value in options.items() if value is not None]
    return TrainingRun(name, ["train", choices.task, "--json", *arguments])


def unfinished_runs() -> list[TrainingRun]:
    """Lists the runs that can resume. One whose record is damaged cannot, and is left out."""
    runs, tasks = [], task_names()
    for path in sorted(clinic_models_folder().glob(f"*{_SUFFIX}")):
        with suppress(OSError, ValueError, RecursionError):
            match arguments := json.loads(path.read_bytes()):
                case ["train", str(task), *rest] if task in tasks and all(isinstance(a, str) for a in rest):
                    runs.append(TrainingRun(path.name.removesuffix(_SUFFIX), arguments))
    return [run for run in runs if not (run.folder / CARD_FILE).exists()]
