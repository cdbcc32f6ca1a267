"""The installed models, and how they do on a clinic's own patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vfdesk.clinic.acuity.models import acuity_model_in_use, adopt_acuity_model
from vfdesk.clinic.chosen_models import adopted_names, choosing_models, chosen_models
from vfdesk.clinic.cohorts import library_cohort, table_cohort
from vfdesk.clinic.estimating import default_model, set_default_model
from vfdesk.clinic.forecast.charts import adopt_model, adopted_models
from vfdesk.clinic.macula.charts import choose_norms, rival_norms
from vfdesk.clinic.pairing import Pairing
from vfdesk.clinic.progress import Progress
from vfdesk.clinic.screening.charts import adopt_screening_model, adopted_screening_models
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.exams.reading import Rejected
from vfdesk.inference.bundle import Bundle, find_bundle, installed_folders, released_bundles
from vfdesk.inference.card import Card
from vfdesk.inference.forecast.model import Forecaster
from vfdesk.library.documents import Shown
from vfdesk.library.library import Library
from vfdesk.training import progress as training
from vfdesk.training.evaluation import Evaluation, compare, evaluate


@dataclass(frozen=True, slots=True)
class Installed:
    bundles: list[Bundle]
    damaged: list[str]
    default: str | None
    adopted: list[str]


@dataclass(frozen=True, slots=True)
class Validation:
    evaluation: Evaluation
    metrics: dict[str, Any]
    rejected: Sequence[Rejected]
    comparison: dict[str, Any] | None
    in_use: Shown[set[str]]  # the clinic's models when it was made


def installed_models(library: Library) -> Installed:
    """Models of fields first, the clinic's own before the released."""
    bundles, damaged = [], []
    for folder in installed_folders():
        try:
            bundles.append(Bundle.open(folder))
        except RefusalError as refusal:
            damaged.append(str(refusal))
    bundles.sort(key=lambda b: (b.card.task == "forecast", b.card.metrics.get("mae", 0)))
    bundles.sort(key=lambda b: (b.card.target is None, b.is_released))
    bundles.sort(key=lambda b: b.card.evidence is Evidence.SIMULATED)  # its low error must not head the list
    return Installed(bundles, damaged, default_model(library), adopted_names(library))


def model_in_use(library: Library) -> Bundle:
    """The clinic's choice, or else the best released model of a photograph alone."""
    if name := default_model(library):
        return find_bundle(name)
    plain = [bundle for bundle in released_bundles() if bundle.card.architecture.kind == "field"]
    return min(plain, key=lambda bundle: bundle.card.metrics["mae"])


def can_be_default(card: Card) -> bool:
    """A model of OCT alone could not stand in for the model of photographs."""
    if card.architecture.kind in ("acuity", "gcipl"):
        return card.evidence is not Evidence.SIMULATED
    return bool(card.target or card.screening) and card.architecture.kind not in ("rnfl", "ring-policy")


def adopt(library: Library, bundle: Bundle, shown: Shown[set[str]] | None = None) -> None:
    """A forecast model takes over its own kind of field, and leaves photographs to theirs."""
    with choosing_models(library, shown):
        if bundle.card.forecast_calibration:
            adopt_model(library, bundle)
        elif bundle.card.acuity:
            adopt_acuity_model(library, bundle)
        elif bundle.card.architecture.kind == "gcipl":
            choose_norms(library, bundle.folder.name)
        elif bundle.card.screening:
            adopt_screening_model(library, bundle)
        else:
            set_default_model(library, bundle.folder.name)


def use_released(library: Library, shown: Shown[set[str]] | None = None) -> None:
    with choosing_models(library, shown):
        set_default_model(library, None)
        adopt_model(library, None)
        adopt_acuity_model(library, None)
        choose_norms(library, None)
        adopt_screening_model(library, None)


def _rival(library: Library, bundle: Bundle) -> Bundle:
    """A forecast of a kind that no model serves yet has only itself to be compared with."""
    if bundle.card.acuity:
        return acuity_model_in_use(library, simulated=False) or bundle
    if bundle.card.architecture.kind == "gcipl":
        return rival_norms(library, bundle)
    if bundle.card.screening:
        return find_bundle(adopted_screening_models(library).get(bundle.card.task, bundle.card.task))
    if (target := bundle.card.target) is None or bundle.card.forecast_calibration is None:
        return model_in_use(library)
    models = Forecaster(list(adopted_models(library).values())).models
    return next((m.bundle for m in models if m.kind == f"{target.scale.value} {target.pattern}"), bundle)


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

    pairing, in_use = Pairing.for_model(bundle.card), Shown(chosen_models(library))
    cohort = table_cohort(table, pairing, None, report) if table else library_cohort(library, pairing, report)
    evaluation = evaluate(bundle, cohort.examples, device=device, report=report)
    comparison = None
    if with_comparison:
        rival = _rival(library, bundle)
        comparison = compare(evaluation, rival, device=device, report=report)
        comparison["is_itself"] = rival.folder == bundle.folder
    return Validation(
        evaluation, evaluation.metrics(), [*cohort.rejected, *evaluation.rejected], comparison, in_use
    )
