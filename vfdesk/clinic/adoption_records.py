"""Writes an adoption into the library: the model's files, its row and the audit trail.

It also turns the choices of 0.1.0 into adoptions.
"""

import datetime as dt
import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from vfdesk.atomic_files import parts_of
from vfdesk.clinic.earlier_choices import EARLIER_DOCUMENTS, EarlierChoice, earlier_choices
from vfdesk.errors import RefusalError
from vfdesk.library import audit
from vfdesk.library.kept_models import ADOPTED, DOCUMENT, SUFFIX, KeptModel, as_document, kept_models
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import CARD_FILE, Bundle, find_bundle
from vfdesk.modelling.serving import is_simulated
from vfdesk.phrases import phrase


def carry_over(library: Library) -> None:
    """What a person chose in 0.1.0 becomes an adoption, on the first computer that has the model."""
    for choice in unmet_choices(library):
        with suppress(RefusalError):  # the choice then stays, and refuses its own duty
            model = copy_into_library(library, find_bundle(choice.name))
            with library.as_one_change():
                if choice in unmet_choices(library):
                    forget_choice(library, choice)
                    put_in_service(library, model, ", as chosen in vfdesk 0.1.0")


def unmet_choices(library: Library) -> list[EarlierChoice]:
    return earlier_choices(library.documents.get_many(EARLIER_DOCUMENTS))


def copy_into_library(library: Library, bundle: Bundle) -> KeptModel:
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


def put_in_service(library: Library, model: KeptModel, remark: str = "") -> None:
    others = [each for each in with_duties_retired(library, [model.duty]) if each.checksum != model.checksum]
    library.documents.put(DOCUMENT, as_document([model, *others]))
    audit_adoption(
        library, ADOPTED, f"{model.name} {model.version} ({model.checksum[:12]}), for {model.duty}{remark}"
    )


def with_duties_retired(library: Library, duties: Collection[str]) -> list[KeptModel]:
    kept = kept_models(library.documents.get(DOCUMENT))
    return [replace(each, serves=False) if each.duty in duties else each for each in kept]


def forget_choice(library: Library, choice: EarlierChoice) -> None:
    stored = library.documents.get(choice.document) or {}
    library.documents.put(choice.document, {k: v for k, v in stored.items() if k != choice.key} or None)


def audit_adoption(library: Library, action: str, detail: str) -> None:
    with library.database.writing() as connection:
        audit.record(connection, action, None, detail)
