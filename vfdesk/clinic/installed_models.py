"""The installed models, and how they do on a clinic's own patients."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfdesk.clinic.cohorts import library_cohort, table_cohort
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.serving import serving_in
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import ReliabilityLimits
from vfdesk.exams.reading import Rejected
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import Bundle, installed_folders
from vfdesk.modelling.card import CalibratedCard
from vfdesk.modelling.serving import Adopted, Serving, is_simulated
from vfdesk.modelling.training import progress as training
from vfdesk.modelling.training.evaluation import Evaluation, compare, evaluate
from vfdesk.progress import Progress


@dataclass(frozen=True, slots=True)
class ListedModel:
    bundle: Bundle
    serves: bool
    adoption: Adopted | None = None  # if the library keeps it


@dataclass(frozen=True, slots=True)
class InstalledModels:
    models: list[ListedModel]
    on_this_computer: list[Bundle]
    damaged: list[str]
    serving: Serving


@dataclass(frozen=True, slots=True)
class Validation:
    evaluation: Evaluation
    metrics: dict[str, Any]
    rejected: Sequence[Rejected]
    comparison: dict[str, Any] | None
    in_use: ShownSetting[Serving]  # the clinic's models when it was made


def installed_models(library: Library) -> InstalledModels:
    """Lists the library's and this computer's models, each once: adopted ones, then models of fields."""
    serving, here, damaged = serving_in(library), [], []
    listed: dict[str, ListedModel] = {}
    released = {bundle.folder for bundle in serving.released()}
    sources: list[Adopted | Path] = [*serving.adopted, *installed_folders(), *serving.retired]
    for source in sources:
        try:
            if isinstance(source, Adopted):
                model = ListedModel(source.bundle, source in serving.adopted, source)
            else:
                model = ListedModel(Bundle.open(source), source in released)
                here.append(model)
            listed.setdefault(model.bundle.card.model_dump_json(exclude={"borrowed"}), model)
        except RefusalError as refusal:
            damaged.append(str(refusal))

    def place(model: ListedModel) -> tuple[object, ...]:
        bundle, card = model.bundle, model.bundle.card
        # A simulated model's low error must not head the list.
        standing = (
            not (model.serves and model.adoption),
            is_simulated(bundle),
            not bundle.kind.estimates_field,
        )
        # Nor must a forecast's, which starts from measured fields.
        return *standing, bundle.is_released, not isinstance(card, CalibratedCard), card.metrics.get("mae", 0)

    return InstalledModels(
        sorted(listed.values(), key=place),
        [each.bundle for each in sorted(here, key=place)],
        damaged,
        serving,
    )


def _rival(serving: Serving, bundle: Bundle) -> Bundle:
    """The best model that now serves where this one would. If there is none, it is the model itself."""
    card, kind = bundle.card, bundle.kind
    with suppress(RefusalError):  # one that is lost must not keep another from replacing it
        rivals = [each for each in serving.models(kind.name) if each.card.duty == card.duty]
        if not rivals and kind.builds_on:
            rivals = serving.models(kind.builds_on)
        return min(rivals, key=lambda each: each.card.metrics.get("mae", 0), default=bundle)
    return bundle


def validate(
    library: Library,
    bundle: Bundle,
    table: Path | None,
    with_comparison: bool,
    progress: Progress,
    device: str = "auto",
    limits: ReliabilityLimits = ReliabilityLimits.STANDARD,
) -> Validation:
    """Scores a model on a cohort table, or else on the library, and compares it with the model in use."""

    def report(step: training.Progress) -> None:
        progress(step.done, step.total)

    pairing, in_use = Pairing.for_model(bundle.card, limits), ShownSetting(serving_in(library))
    cohort = table_cohort(table, pairing, None, report) if table else library_cohort(library, pairing, report)
    evaluation = evaluate(bundle, cohort.examples, device=device, report=report)
    comparison = None
    if with_comparison:
        rival = _rival(in_use.value, bundle)
        comparison = compare(evaluation, rival, device=device, report=report)
        comparison["is_itself"] = (rival.stamp, rival.card.duty) == (bundle.stamp, bundle.card.duty)
    return Validation(
        evaluation,
        evaluation.metrics() | cohort.counts,
        [*cohort.rejected, *evaluation.rejected],
        comparison,
        in_use,
    )
