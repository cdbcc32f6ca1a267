"""Restoring a backup into an empty library, adding an exported patient, and repairing damaged files."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from vfdesk.atomic_files import draft_folder, put_in_place
from vfdesk.errors import RefusalError
from vfdesk.formats.checksums import file_checksum
from vfdesk.library import audit
from vfdesk.library.archive import Archive, reading_archive
from vfdesk.library.archived_tables import check_revision, current_rows
from vfdesk.library.library import Library
from vfdesk.library.location import Location, Server, locate
from vfdesk.library.lost_library import Opening
from vfdesk.library.originals import FolderOriginals, Originals
from vfdesk.library.restoring import (
    add_patient,
    check_empty,
    check_new_patient,
    needed_originals,
    restore_records,
)
from vfdesk.library.roles import Role
from vfdesk.modelling.bundle import CARD_FILE, clinic_models_folder
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched
from vfdesk.safekeeping.clinic.checking import CheckOutcome, check_library, counted, uses_by_original


def restore(
    path: Path,
    target: Library | Location,
    progress: Progress = unwatched,
    originals_from: str | None = None,
    passphrase: str | None = None,
) -> CheckOutcome:
    """The whole archive is verified before the library is opened or made. The records go in last, as one."""
    with reading_archive(path, passphrase) as archive, ExitStack() as stack:
        check_revision(archive)
        archive.verify(progress)
        rows = stack.enter_context(current_rows(archive))
        needed = needed_originals(archive, rows)
        is_apart = archive.manifest.holds == "records" and needed
        source = _source(archive, originals_from, stack) if is_apart else None
        opening = Opening.USUAL if archive.manifest.holds == "patient" else Opening.ANEW
        library = (
            target if isinstance(target, Library) else stack.enter_context(Library(target, opening=opening))
        )
        library.database.require(Role.ADMINISTRATOR)
        if archive.manifest.holds == "patient":
            check_new_patient(library.database, archive, rows)
            if not needed <= set(archive.names("originals")):
                raise archive.damaged("it lacks one of the patient's originals")
            _put_originals(library, archive, needed, progress)
            patient = add_patient(library.database, archive, rows)
            return CheckOutcome(f"Added {patient.title} ({patient.details}), with all their records.")
        check_empty(library.database)
        _put_originals(library, archive, needed, progress, source)
        clashes = [problem for name in _model_names(archive) for problem in _put_model(archive, name)]
        restore_records(library.database, archive, rows, progress)
        # Unwatched: after the records are in, a cancel would undo nothing.
        checked = check_library(library)
    if count := archive.manifest.record_problems:
        clashes.append(
            f"The library's records had {counted(count, 'problem')} when this backup was made, and came back "
            "as they were. Later checks cannot tell which were changed. An earlier backup may be sound."
        )
    summary = f"Restored the backup of {archive.manifest.made_at:%Y-%m-%d %H:%M} UTC into {library.location}."
    return CheckOutcome(f"{summary} {checked.summary}", [*clashes, *checked.problems], checked.notes)


def repair(
    path: Path, library: Library, progress: Progress = unwatched, passphrase: str | None = None
) -> CheckOutcome:
    """Puts back the originals and models that are missing or changed. No record is touched."""
    library.database.require(Role.ADMINISTRATOR)
    with reading_archive(path, passphrase) as archive:
        check_revision(archive)
        archive.verify(progress)
        with library.database.reading() as connection:
            held = uses_by_original(connection).keys() & set(archive.names("originals"))
        damaged = []
        for done, name in enumerate(held):
            progress(done, len(held))
            damaged += [] if library.originals.is_intact(name) else [name]
        _put_originals(library, archive, damaged, progress)
        models = [name for name in _model_names(archive) if _repair_model(archive, name)]
    summary = f"Put back {counted(len(damaged), 'original')} and {counted(len(models), 'model')}."
    with library.database.writing() as connection:
        audit.record(connection, "repaired library", None, f"from {path.resolve()}: {summary}")
    checked = check_library(library, progress)
    return replace(checked, summary=f"{summary} {checked.summary}")


def archive_holds(path: Path, passphrase: str | None = None) -> str:
    with reading_archive(path, passphrase) as archive:
        check_revision(archive)
        return archive.manifest.holds


def _source(archive: Archive, originals_from: str | None, stack: ExitStack) -> Originals:
    """Finds the originals for a backup from before an upgrade, which left them in its library."""
    where = locate(originals_from) if originals_from else archive.path.resolve().parent
    if isinstance(where, Server):
        return stack.enter_context(Library(where, opening=Opening.READ_ONLY)).originals
    if where.name != "backups" and not (where.parent / "originals").is_dir():
        raise RefusalError(
            phrase(
                "{} was made before an upgrade, and its originals stayed in its library", archive.path.name
            ),
            "Name that library with --originals-from",
        )
    return FolderOriginals(where.parent / "originals")


def _put_originals(
    library: Library,
    archive: Archive,
    names: Collection[str],
    progress: Progress,
    source: Originals | None = None,
) -> None:
    """Copies originals from the archive, or else from `source`. The check later names any that both lack."""
    archived = {name: place for place, name in enumerate(archive.names("originals"))}
    # In the file's own order, each part of an encrypted one is decrypted once.
    for done, name in enumerate(sorted(names, key=lambda name: archived.get(name, 0))):
        progress(done, len(names))
        if name in archived:
            library.originals.put(name, archive.chunks(f"originals/{name}"))
        elif source and source.is_intact(name):
            library.originals.put(name, source.parts(name))


def _model_names(archive: Archive) -> list[str]:
    return sorted({member.partition("/")[0] for member in archive.names("models")})


def _differing_files(archive: Archive, model: str) -> list[str]:
    files = (member.partition("/")[2] for member in archive.names("models") if member.startswith(f"{model}/"))
    return [
        name
        for name in files
        if not (file := clinic_models_folder() / model / name).is_file()
        or file_checksum(file) != archive.manifest.checksums[f"models/{model}/{name}"]
    ]


def _put_model(archive: Archive, model: str) -> Iterator[str]:
    if not (clinic_models_folder() / model).exists():
        _extract(archive, model)
    elif _differing_files(archive, model):
        yield (
            f"This computer has another model named {model}, which was kept in place of the backup's. "
            f"Move it out of {clinic_models_folder()}, then use `vfdesk restore --repair`."
        )


def _repair_model(archive: Archive, model: str) -> bool:
    """Puts back a model's changed files. One with another card is another model, and is left alone."""
    differing = _differing_files(archive, model)
    if not differing or (CARD_FILE in differing and (clinic_models_folder() / model / CARD_FILE).exists()):
        return False
    _extract(archive, model)
    return True


def _extract(archive: Archive, model: str) -> None:
    """Extracts a model's missing or changed files. A new model's folder appears whole or not at all."""
    home, names = clinic_models_folder(), _differing_files(archive, model)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with draft_folder(home) as folder:
            draft = folder / model
            draft.mkdir(mode=0o700)
            for name in names:
                archive.extract(f"models/{model}/{name}", draft / name)
            if not (home / model).exists():
                put_in_place(draft, home / model)
                return
            for name in names:
                put_in_place(draft / name, home / model / name)
    except OSError as error:
        raise RefusalError(
            phrase("The model {} cannot be written in {} ({})", model, home, error.strerror),
            "Make room on that disk",
        ) from error
