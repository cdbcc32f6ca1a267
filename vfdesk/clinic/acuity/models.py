"""Which acuity model serves. None is released for real eyes, so it is always one that the clinic trained."""

from contextlib import suppress

from vfdesk.errors import RefusalError
from vfdesk.exams.estimate import Evidence
from vfdesk.inference.bundle import CARD_FILE, Bundle, find_bundle, installed_folders
from vfdesk.library.library import Library

_ADOPTED = "acuity-model"


def no_model() -> RefusalError:
    return RefusalError(
        "No acuity model for real eyes is installed",
        "Train one on your clinic's images and acuities: choose the task acuity in the Models workspace, "
        "or run `vfdesk train acuity --cohort TABLE --out DIR` and give that folder as --model",
    )


def installed_acuity_models(simulated: bool) -> list[Bundle]:
    """Oldest first, so that a new trial never replaces the one in use unasked."""
    bundles = []
    for folder in sorted(installed_folders(), key=lambda each: (each / CARD_FILE).stat().st_mtime):
        with suppress(RefusalError):  # the Models workspace tells of a damaged one
            bundles.append(Bundle.open(folder))
    return [b for b in bundles if b.card.acuity and (b.card.evidence is Evidence.SIMULATED) == simulated]


def adopted_acuity_model(library: Library) -> str | None:
    return (library.documents.get(_ADOPTED) or {}).get("name")


def adopt_acuity_model(library: Library, bundle: Bundle | None) -> None:
    if bundle and bundle.card.evidence is Evidence.SIMULATED:
        raise RefusalError("A simulated model cannot serve real patients", "Train one on real images")
    library.documents.put(_ADOPTED, {"name": bundle.folder.name} if bundle else None)


def acuity_model_in_use(library: Library, simulated: bool) -> Bundle | None:
    if not simulated and (name := adopted_acuity_model(library)):
        return find_bundle(name)
    return next(iter(installed_acuity_models(simulated)), None)
