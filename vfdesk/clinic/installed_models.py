"""The installed models, and how they do on a clinic's own patients."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfdesk.clinic.cohorts import library_cohort, table_cohort
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.progress import Progress
from vfdesk.clinic.serving import serving_in
from vfdesk.errors import RefusalError
from vfdesk.exams.reading import Rejected
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import Bundle, installed_folders
from vfdesk.modelling.serving import Adopted, Serving, is_simulated
from vfdesk.modelling.training import progress as training
from vfdesk.modelling.training.evaluation import Evaluation, compare, evaluate
from vfdesk.subjects.photo.inference.field_model import PHOTO_KINDS


@dataclass(frozen=True, slots=True)
class Listed:
    bundle: Bundle
    serves: bool
    adoption: Adopted | None = None  # if the library keeps it


@dataclass(frozen=True, slots=True)
class Installed:
    models: list[Listed]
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


def installed_models(library: Library) -> Installed:
    """The library's and this computer's, each once. Adopted ones come first, and then models of fields."""
    serving, here, damaged = serving_in(library), [], []
    listed: dict[str, Listed] = {}
    released = {bundle.folder for bundle in serving.released()}
    sources: list[Adopted | Path] = [*serving.adopted, *installed_folders(), *serving.retired]
    for source in sources:
        try:
            if isinstance(source, Adopted):
                model = Listed(source.bundle, source in serving.adopted, source)
            else:
                model = Listed(Bundle.open(source), source in released)
                here.append(model)
            listed.setdefault(model.bundle.card.model_dump_json(exclude={"borrowed"}), model)
        except RefusalError as refusal:
            damaged.append(str(refusal))

    def place(model: Listed) -> tuple[object, ...]:
        bundle, card = model.bundle, model.bundle.card
        # A simulated model's low error must not head the list.
        standing = (not (model.serves and model.adoption), is_simulated(bundle), card.target is None)
        return *standing, bundle.is_released, card.task == "forecast", card.metrics.get("mae", 0)

    return Installed(
        sorted(listed.values(), key=place),
        [each.bundle for each in sorted(here, key=place)],
        damaged,
        serving,
    )


def _rival(serving: Serving, bundle: Bundle) -> Bundle:
    """The best of those that answer now where it would. With none, it has only itself to be compared with."""
    card, kind = bundle.card, bundle.card.architecture.kind
    with suppress(RefusalError):  # one that is lost must not keep another from replacing it
        rivals = [each for each in serving.models(kind) if each.card.duty == card.duty]
        if not rivals and kind in (*PHOTO_KINDS, "policy"):
            rivals = serving.models("field")
        return min(rivals, key=lambda each: each.card.metrics.get("mae", 0), default=bundle)
    return bundle


def validate(
    library: Library,
    bundle: Bundle,
    table: Path | None,
    with_comparison: bool,
    progress: Progress,
    device: str = "auto",
) -> Validation:
    """On a cohort table, or else on the library. The comparison is with the model in use."""

    def report(step: training.Progress) -> None:
        progress(step.done, step.total)

    pairing, in_use = Pairing.for_model(bundle.card), ShownSetting(serving_in(library))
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
