"""Which models serve a library's patients, read from the library each time that it is asked."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vfdesk.atomic_files import write_whole
from vfdesk.clinic.earlier_choices import MODEL_DOCUMENTS, earlier_choices
from vfdesk.errors import RefusalError
from vfdesk.exams.estimate_conversion import Recalibration
from vfdesk.formats.checksums import file_checksum
from vfdesk.library.kept_models import DOCUMENT, RECALIBRATIONS, KeptModel, kept_models
from vfdesk.library.location import Location, Server, locate
from vfdesk.library.lost_library import LostLibraryError, has_existed
from vfdesk.library.originals import FolderOriginals
from vfdesk.library.quick_look import holds_library, read_documents
from vfdesk.modelling.bundle import Bundle, DamagedModelError
from vfdesk.modelling.serving import RELEASED, Adopted, Serving
from vfdesk.phrases import phrase

if TYPE_CHECKING:
    from vfdesk.library.library import Library

Parts = Callable[[str], Iterable[bytes]]  # of an original, by its name


def serving_in(library: "Library") -> Serving:
    stored = library.documents.get_many(MODEL_DOCUMENTS)
    if earlier_choices(stored):
        from vfdesk.clinic.adoption_records import carry_over

        carry_over(library)
        stored = library.documents.get_many(MODEL_DOCUMENTS)
    return _serving(stored, library.folder, library.originals.checked_parts)


def serving_at(place: str | None) -> Serving:
    """Reads the choice for a command that is given files. It makes no library, and only peeks into SQLite."""
    where = locate(place)
    if isinstance(where, Server):
        return _serving_on(where)
    if not where.is_file():
        return _without_library(where)
    stored = read_documents(where, MODEL_DOCUMENTS)
    if earlier_choices(stored):
        from vfdesk.library.library import Library

        with Library(where) as library:
            return serving_in(library)
    return _serving(stored, where.parent, FolderOriginals(where.parent / "originals").checked_parts)


def _without_library(where: Location) -> Serving:
    """A lost library may have adopted models, so the released ones do not answer for it unasked."""
    if has_existed(where):
        raise LostLibraryError(where, "is not there any more")
    return RELEASED


def _serving_on(server: Server) -> Serving:
    from vfdesk.library.library import Library

    def parts(name: str) -> Iterable[bytes]:
        with Library(server) as library:
            yield from library.originals.checked_parts(name)

    if not holds_library(server):
        return _without_library(server)
    with Library(server) as library:
        serving_in(library)  # carries over what 0.1.0 had chosen
        return _serving(library.documents.get_many(MODEL_DOCUMENTS), library.folder, parts)


def _serving(stored: Mapping[str, Any], home: Path, parts: Parts) -> Serving:
    def adopted(model: KeptModel) -> Adopted:
        fetch, note = partial(_fetched, model, home, parts), f"by {model.adopted_by} on {model.adopted_on}"
        return Adopted(model.name, model.kind, model.duty, model.checksum, fetch, note)

    kept = kept_models(stored.get(DOCUMENT))
    awaited = (
        Adopted(choice.name, choice.kind, choice.duty, "", choice.refuse, "in vfdesk 0.1.0")
        for choice in earlier_choices(stored)
    )
    return Serving(
        (*(adopted(model) for model in kept if model.serves), *awaited),
        tuple(adopted(model) for model in kept if not model.serves),
        tuple(
            Recalibration(**each | {"models": tuple(each["models"])})
            for each in (stored.get(RECALIBRATIONS) or {}).values()
        ),
    )


def _fetched(model: KeptModel, home: Path, parts: Parts) -> Bundle:
    """Unpacks an adopted model on this workstation, since a back end needs its files under their names."""
    folder = home / "adopted-models" / model.checksum[:16] / model.name
    try:
        for level in (folder.parent.parent, folder.parent, folder):
            level.mkdir(mode=0o700, exist_ok=True)
        for name, original in model.files.items():
            file = folder / name
            if not file.is_file() or _checksum(file, file.stat().st_mtime_ns) != original[:64]:
                write_whole(file, parts(original))
    except OSError as error:
        raise DamagedModelError(
            phrase("The adopted model {} cannot be unpacked in {} ({})", model.name, home, error.strerror),
            "Make room on that disk",
        ) from error
    except RefusalError as refusal:
        raise DamagedModelError(
            phrase("The adopted model {} cannot be read. {}", model.name, refusal.cause),
            "Adopt it again, or use `vfdesk restore --repair` with a backup",
        ) from refusal
    return Bundle.open(folder)


@lru_cache(maxsize=256)
def _checksum(file: Path, _modified_ns: int) -> str:
    return file_checksum(file)
