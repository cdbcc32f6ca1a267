"""Adopting a model, which copies it into the library, and undoing that."""

from contextlib import AbstractContextManager

from vfdesk.clinic.adoption_records import (
    audit_adoption,
    copy_into_library,
    forget_choice,
    put_in_service,
    unmet_choices,
    with_duties_retired,
)
from vfdesk.clinic.serving import serving_in
from vfdesk.errors import RefusalError
from vfdesk.library.documents import ShownSetting
from vfdesk.library.kept_models import DOCUMENT, UNDONE, as_document
from vfdesk.library.library import Library
from vfdesk.library.roles import STAFF
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import Adopted, Serving
from vfdesk.phrases import phrase


def adopt(library: Library, bundle: Bundle, shown: ShownSetting[Serving] | None = None) -> list[Bundle]:
    """Lets the model take over its duty, and returns the released models that stop serving."""
    library.database.require(*STAFF)
    model = copy_into_library(library, bundle)
    with _changing(library, shown):
        before = serving_in(library).released()
        for choice in unmet_choices(library):
            if choice.duty in (model.duty, model.kind):
                forget_choice(library, choice)
                audit_adoption(library, UNDONE, f"{choice.name}, for {choice.duty}")
        put_in_service(library, model)
        after = serving_in(library).released()
    return [each for each in before if each not in after]


def unadopt(
    library: Library, which: str | None = None, shown: ShownSetting[Serving] | None = None
) -> list[Adopted]:
    """Undoes adoptions, and returns them. `which` is a model's name, duty or kind; None means all."""
    library.database.require(*STAFF)
    with _changing(library, shown):
        adopted = serving_in(library).adopted
        undone = [each for each in adopted if which is None or _answers_to(each, which)]
        if which is not None and not undone:
            names = ", ".join(f"{each.name} for {each.duty}" for each in adopted) or "there is none"
            raise RefusalError(
                phrase("No model is adopted as or for {}", which), phrase("Name an adopted one ({})", names)
            )
        duties = {each.duty for each in undone}
        for choice in unmet_choices(library):
            if choice.duty in duties:
                forget_choice(library, choice)
        if any(each.checksum for each in undone):
            library.documents.put(DOCUMENT, as_document(with_duties_retired(library, duties)))
        for each in undone:
            audit_adoption(library, UNDONE, f"{each.name}, for {each.duty}")
    return undone


def _answers_to(adopted: Adopted, which: str) -> bool:
    return which.casefold() in map(str.casefold, (adopted.name, adopted.duty, adopted.kind))


def _changing(library: Library, shown: ShownSetting[Serving] | None) -> AbstractContextManager[None]:
    return library.documents.changing(
        "the choice of models",
        DOCUMENT,
        shown,
        lambda: serving_in(library),
        lambda now: ", ".join(each.name for each in now.adopted) or "the released ones",
    )
