"""The models that a clinic has put in the place of the released ones."""

from contextlib import AbstractContextManager

from vfdesk.clinic.acuity.models import adopted_acuity_model
from vfdesk.clinic.estimating import default_model
from vfdesk.clinic.forecast.charts import adopted_models
from vfdesk.clinic.macula.charts import chosen_norms
from vfdesk.clinic.screening.charts import adopted_screening_models
from vfdesk.library.documents import Shown
from vfdesk.library.library import Library


def adopted_names(library: Library) -> list[str]:
    """Those for anything but photographs."""
    by_kind = [*adopted_models(library).values(), *adopted_screening_models(library).values()]
    return [*by_kind, *filter(None, (adopted_acuity_model(library), chosen_norms(library)))]


def chosen_models(library: Library) -> set[str]:
    return set(filter(None, (default_model(library), *adopted_names(library))))


def choosing_models(library: Library, shown: Shown[set[str]] | None) -> AbstractContextManager[None]:
    return library.documents.changing(
        "the choice of models",
        "model",
        shown,
        lambda: chosen_models(library),
        lambda names: ", ".join(sorted(names)) or "the released ones",
    )
