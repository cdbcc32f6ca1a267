"""The installed models, and how they do on a clinic's own patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfdesk.clinic.cohorts import library_cohort, table_cohort
from vfdesk.clinic.estimating import default_model
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.progress import Progress
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.inference.bundle import Bundle, find_bundle, installed_folders, released_bundles
from vfdesk.library.library import Library
from vfdesk.training import progress as training
from vfdesk.training.evaluation import Evaluation, compare, evaluate


@dataclass(frozen=True, slots=True)
class Installed:
    bundles: list[Bundle]
    damaged: list[str]
    default: str | None


@dataclass(frozen=True, slots=True)
class Validation:
    evaluation: Evaluation
    metrics: dict[str, Any]
    rejected: Sequence[Rejected]
    comparison: dict[str, Any] | None


def installed_models(library: Library) -> Installed:
    """Models of fields first, the clinic's own before the released."""
    bundles, damaged = [], []
    for folder in installed_folders():
        try:
            bundles.append(Bundle.open(folder))
        except RefusalError as refusal:
            damaged.append(str(refusal))
    bundles.sort(key=lambda b: (b.card.target is None, b.is_released, b.card.metrics.get("mae", 0)))
    return Installed(bundles, damaged, default_model(library))


def model_in_use(library: Library) -> Bundle:
    """The clinic's choice, or else the best released model of a photograph alone."""
    if name := default_model(library):
        return find_bundle(name)
    plain = [bundle for bundle in released_bundles() if bundle.card.architecture.kind == "field"]
    return min(plain, key=lambda bundle: bundle.card.metrics["mae"])


def validate(
    library: Library, bundle: Bundle, table: Path | None, with_comparison: bool, progress: Progress
) -> Validation:
    """On a cohort table, or else on the library. The comparison is with the model in use."""

    def report(step: training.Progress) -> None:
        progress(step.done, step.total)

    pairing = Pairing.for_model(bundle.card)
    cohort = table_cohort(table, pairing) if table else library_cohort(library, pairing)
    evaluation = evaluate(bundle, cohort.examples, report=report)
    comparison = compare(evaluation, model_in_use(library), report=report) if with_comparison else None
    return Validation(evaluation, evaluation.metrics(), [*cohort.rejected, *evaluation.rejected], comparison)
