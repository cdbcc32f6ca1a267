"""Trains a comparison's arms, and scores them all on the examples that each has a held-out answer for."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.reading import Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.modelling.bundle import CARD_FILE, Bundle
from vfdesk.modelling.serving import is_simulated
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.held_out import Answers, HeldOut, stacked
from vfdesk.modelling.training.papers import Comparison
from vfdesk.modelling.training.progress import Report
from vfdesk.modelling.training.request import TrainingRequest, one_of, require_training
from vfdesk.perimetry.grids import Floats
from vfdesk.phrases import phrase

_DATA = {Evidence.CLINICAL: "real", Evidence.DERIVED: "derived", Evidence.SIMULATED: "simulated"}


@dataclass(frozen=True, slots=True)
class ReproductionSettings:
    """What all arms share."""

    tables: Sequence[Path]  # that the cohort was read from
    out: Path
    start_from: str | None
    backbone: str | None
    epochs: int | None
    device: str


def training_requests(
    comparison: Comparison, only: Sequence[str], seeds: Sequence[int], settings: ReproductionSettings
) -> dict[tuple[str, int], TrainingRequest]:
    """By arm and seed, each after the arm that it builds on. A choice that a task lacks is refused."""
    arms, start = comparison.arms, settings.start_from
    if comparison.needs_start and not start:
        raise RefusalError(
            "All arms must start from the same weights",
            "Add --start-from imagenet, which downloads them from huggingface.co, or --start-from random",
        )
    wanted = {one_of("arm", name, arms) for name in only or arms}
    wanted |= {arms[name].builds_on for name in wanted}
    files = [*map(file_checksum, settings.tables), *(e.file_checksums for e in comparison.cohort.examples)]
    requests: dict[tuple[str, int], TrainingRequest] = {}
    for name, arm in ((name, arm) for name, arm in arms.items() if name in wanted):
        for seed in seeds:
            base = requests.get((arm.builds_on, seed))
            request = TrainingRequest(
                arm.task,
                settings.out / f"{name}-{seed}",
                start_from=(str(base.out.resolve()),) if base else (start,) if start else (),
                epochs=arm.epochs or settings.epochs,
                seed=seed,
                device=settings.device,
                evidence=comparison.evidence,
                limits=comparison.limits,
                options=arm.options,
            )
            if not request.kind.builds_on:
                request = replace(request, backbone=arm.backbone or settings.backbone)
            # The version tells whether a finished arm is this very one, without reading its images again.
            recipe = base.version if base else start, request.backbone, request.epochs
            version = hashlib.sha256(repr((files, recipe)).encode()).hexdigest()
            requests[name, seed] = replace(request, version=version[:12])
            _ = request.recipe
    return requests


def trained_arm(
    request: TrainingRequest, comparison: Comparison, refuse: Callable[[Rejected], None], report: Report
) -> Bundle:
    """Opens a finished arm, which needs only its card and held-out answers. Else trains or resumes it."""
    if not (request.out / CARD_FILE).is_file():
        require_training()
        from vfdesk.modelling.training.trainer import train

        return train(
            request,
            replace(comparison.cohort, rejected=()),
            refuse,
            lambda step: report(replace(step, stage=f"{request.out.name}: {step.stage}")),
        )
    if (bundle := Bundle.open(request.out)).card.version != request.version:
        raise RefusalError(
            phrase("{} was trained with another cohort or other settings", request.out.name),
            "Choose a new folder, or repeat the command that trained it",
        )
    return bundle


class Reproduction:
    """A figure is the mean over the seeds. Its interval resamples patients, and not seeds."""

    def __init__(self, comparison: Comparison, bundles: Mapping[tuple[str, int], Bundle]) -> None:
        held_out = {run: HeldOut(bundle) for run, bundle in bundles.items()}
        found = {
            example: answers
            for example in filter(comparison.is_scored, comparison.cohort.examples)
            if all(answers := [own.answer(example) for own in held_out.values()])
        }
        if not found:
            raise RefusalError("The arms have no example in common", "Give each row all the inputs")
        self.comparison, self.examples = comparison, list(found)
        self.answers: dict[str, list[Answers]] = defaultdict(list)  # by arm, for each seed
        for (arm, _), singles in zip(held_out, zip(*found.values(), strict=True), strict=True):
            self.answers[arm].append(stacked(singles))
        self.simulated = any(map(is_simulated, bundles.values()))
        self.data = _DATA[Evidence.SIMULATED if self.simulated else comparison.evidence]

    @property
    def patients(self) -> int:
        return len({example.patient for example in self.examples})

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        comparison, bootstrap = self.comparison, PatientBootstrap.of(self.examples)
        figures: dict[str, dict[str, Floats]] = {}  # each as seeds × resamples
        for arm, of_seeds in self.answers.items():
            scores = [comparison.score(arm, self.examples, answers, bootstrap) for answers in of_seeds]
            for row, measures in scores[0].items():
                figures[row] = {key: np.array([each[row][key] for each in scores]) for key in measures}

        def entry(name: str, values: Floats) -> dict[str, Any]:
            by_seed = [bootstrap.entry(name, own)[name] for own in values]
            return bootstrap.entry(name, values.mean(axis=0)) | {f"{name}_by_seed": by_seed}

        rows = []
        for row, own in figures.items():
            against = comparison.against.get(row)
            other, published = figures.get(against or "", {}), comparison.published.get(row, {})
            entries = {
                key: entry("value", values)
                | (entry("difference", values - other[key]) if key in other else {})
                | {"paper": published.get(key)}
                for key, values in own.items()
            }
            rows.append(
                {
                    "name": row,
                    "is_baseline": row in comparison.baselines,
                    "against": against if other else None,
                    "figures": entries,
                }
            )
        return rows
