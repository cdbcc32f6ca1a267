"""Making a backup: the records at one moment, every original, and the clinic's own models."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from vfdesk.errors import RefusalError
from vfdesk.library import audit
from vfdesk.library.archive import ArchiveWriter, can_hold, writing_archive
from vfdesk.library.archived_tables import write_tables
from vfdesk.library.checking import record_problems
from vfdesk.library.library import Library
from vfdesk.library.roles import STAFF
from vfdesk.library.schema import REVISION
from vfdesk.library.snapshots import snapshot
from vfdesk.modelling.bundle import CARD_FILE, Bundle, clinic_models_folder
from vfdesk.phrases import phrase
from vfdesk.progress import Progress, unwatched
from vfdesk.safekeeping.clinic.checking import (
    CheckOutcome,
    counted,
    model_problems,
    original_problems,
    record_counts,
    uses_by_original,
)
from vfdesk.safekeeping.clinic.overwrite_guard import archive_in_the_way, check_files_kept, check_records_kept


def back_up(
    library: Library,
    path: Path,
    progress: Progress = unwatched,
    overwrite: bool = False,
    passphrase: str | None = None,
) -> CheckOutcome:
    """A damaged original or model is left out and reported: all the rest still needs its backup.

    Even with `overwrite`, an older backup is not replaced if it holds what this one would lack.
    """
    check_may_write(library, path, overwrite)
    with writing_archive(path, "library", REVISION, progress, passphrase) as archive:
        with snapshot(library.database) as connection:
            problems = list(record_problems(connection, progress))
            archive.manifest.record_problems = len(problems)
            with archive_in_the_way(path, passphrase) as old:
                old_members = list(old.manifest.checksums) if old else []
                if old:
                    check_records_kept(old, connection, problems)
            try:
                write_tables(archive, connection, progress)
            except (ValueError, DatabaseError):
                if not problems:
                    raise
                raise RefusalError(
                    phrase("No backup can be made of this library. {}", problems[0].removesuffix(".")),
                    "Keep a copy of the damaged library too",
                ) from None
            uses, held = uses_by_original(connection), record_counts(connection)
        for done, (name, needing) in enumerate(uses.items()):
            progress(done, len(uses))
            if not (damage := original_problems(library, name, needing)):
                archive.add(f"originals/{name}", library.originals.checked_parts(name))
            problems += damage
        left_out = {f"originals/{name}" for name in uses} - archive.manifest.checksums.keys()
        kept = len(uses) - len(left_out)
        models = [card.parent for card in sorted(clinic_models_folder().glob(f"*/{CARD_FILE}"))]
        for done, folder in enumerate(models):
            progress(done, len(models))
            if damage := list(_add_model(archive, folder)):
                left_out.add(f"models/{folder.name}")
            problems += damage
        check_files_kept(old_members, left_out, path)
    try:
        with library.database.writing() as connection:
            detail = f"a backup to {archive_label(path.resolve(), passphrase)}, {archive.manifest.stamp}"
            audit.record(connection, "exported", None, detail)
    except RefusalError as refusal:
        problems.append(f"The backup is whole, but is not in the audit trail. {refusal}")
    own = f"{counted(len(models), 'model')} of the clinic's own"
    saved = f"Saved and verified {archive_label(path, passphrase)}"
    return CheckOutcome(f"{saved}: {held}, {counted(kept, 'original')} and {own}.", problems)


def archive_label(path: Path, passphrase: str | None) -> str:
    return str(path) if passphrase is None else f"{path} (encrypted)"


def check_may_write(library: Library, path: Path, overwrite: bool) -> None:
    library.database.require(*STAFF)
    if path.is_dir():
        raise RefusalError(
            phrase("{} is a folder", path), "Give the name of a file, such as one that ends in .zip"
        )
    if path.resolve() == library.location or path.resolve().is_relative_to(library.folder / "originals"):
        raise RefusalError("That place belongs to the library itself", "Choose one on another disk")
    if path.exists() and not overwrite:
        raise RefusalError(phrase("{} exists already", path.name), "Give another name, or --overwrite")


def _add_model(archive: ArchiveWriter, folder: Path) -> Iterator[str]:
    if problems := list(model_problems(folder)):
        yield from problems
        return
    bundle = Bundle.open(folder)
    files = {
        name: bundle.verified(name) for name in bundle.card.checksums if name not in bundle.card.borrowed
    }
    members = {f"models/{folder.name}/{name}": file for name, file in files.items()}
    members[f"models/{folder.name}/{CARD_FILE}"] = folder / CARD_FILE
    if not all(map(can_hold, members)):
        yield f"The model {folder.name} was left out. Name its folder with letters, digits and hyphens."
        return
    for member, file in members.items():
        archive.add_file(member, file)
