"""Adopting a model, which copies it into the library, and undoing that."""

import datetime as dt
import hashlib
import re
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from vfdesk.atomic_files import parts_of
from vfdesk.clinic.earlier_choices import EARLIER_DOCUMENTS, EarlierChoice, earlier_choices
from vfdesk.clinic.serving import serving_in
from vfdesk.errors import RefusalError
from vfdesk.library import audit
from vfdesk.library.documents import ShownSetting
from vfdesk.library.kept_models import ADOPTED, DOCUMENT, SUFFIX, UNDONE, KeptModel, as_document, kept_models
from vfdesk.library.library import Library
from vfdesk.library.roles import STAFF
from vfdesk.modelling.bundle import CARD_FILE, Bundle, find_bundle
from vfdesk.modelling.serving import Adopted, Serving, is_simulated
from vfdesk.phrases import phrase


def adopt(library: Library, bundle: Bundle, shown: ShownSetting[Serving] | None = None) -> list[Bundle]:
    """Lets the model take over its duty, and returns the released models that stop serving."""
    library.database.require(*STAFF)
    model = _copied_in(library, bundle)
    with _changing(library, shown):
        before = serving_in(library).released()
        for choice in unmet_choices(library):
            if choice.duty in (model.duty, model.kind):
                _forget(library, choice)
                _record(library, UNDONE, f"{choice.name}, for {choice.duty}")
        _put_in_service(library, model)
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
                _forget(library, choice)
        if any(each.checksum for each in undone):
            library.documents.put(DOCUMENT, as_document(_retiring(library, duties)))
        for each in undone:
            _record(library, UNDONE, f"{each.name}, for {each.duty}")
    return undone


def carry_over(library: Library) -> None:
    """What a person chose in 0.1.0 becomes an adoption, on the first computer that has the model."""
    for choice in unmet_choices(library):
        with suppress(RefusalError):  # the choice then stays, and refuses its own duty
            model = _copied_in(library, find_bundle(choice.name))
            with library.as_one_change():
                if choice in unmet_choices(library):
                    _forget(library, choice)
                    _put_in_service(library, model, ", as chosen in vfdesk 0.1.0")


def unmet_choices(library: Library) -> list[EarlierChoice]:
    return earlier_choices(library.documents.get_many(EARLIER_DOCUMENTS))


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


def _copied_in(library: Library, bundle: Bundle) -> KeptModel:
    """Copies in every file, borrowed ones too, so that an upgrade of the released models changes nothing."""
    card = bundle.card
    if is_simulated(bundle):
        raise RefusalError(
            phrase("The model {} learned from simulated eyes, and cannot serve real patients", card.name),
            "Train one on real examinations",
        )
    sources = {name: bundle.verified(name) for name in card.checksums}
    files = {name: card.checksums[name] + SUFFIX for name in sources}
    for name, source in sources.items():
        library.originals.put(files[name], parts_of(source))
    text = card.model_copy(update={"borrowed": {}}).to_json()
    files[CARD_FILE] = hashlib.sha256(text).hexdigest() + SUFFIX
    library.originals.put(files[CARD_FILE], [text])
    return KeptModel(
        name=re.sub(r"^\.|[/\\:]", "-", bundle.folder.resolve().name),
        version=card.version,
        kind=card.architecture.kind,
        duty=card.duty,
        serves=True,
        adopted_by=library.user.name,
        adopted_on=dt.datetime.now().astimezone().date().isoformat(),
        files=files,
    )


def _put_in_service(library: Library, model: KeptModel, remark: str = "") -> None:
    others = [each for each in _retiring(library, [model.duty]) if each.checksum != model.checksum]
    library.documents.put(DOCUMENT, as_document([model, *others]))
    _record(
        library, ADOPTED, f"{model.name} {model.version} ({model.checksum[:12]}), for {model.duty}{remark}"
    )


def _retiring(library: Library, duties: Collection[str]) -> list[KeptModel]:
    kept = kept_models(library.documents.get(DOCUMENT))
    return [replace(each, serves=False) if each.duty in duties else each for each in kept]


def _forget(library: Library, choice: EarlierChoice) -> None:
    stored = library.documents.get(choice.document) or {}
    library.documents.put(choice.document, {k: v for k, v in stored.items() if k != choice.key} or None)


def _record(library: Library, action: str, detail: str) -> None:
    with library.database.writing() as connection:
        audit.record(connection, action, None, detail)
