"""What keeps a good backup from being overwritten by a worse file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from vfdesk.errors import RefusalError
from vfdesk.formats.encryption import PassphraseError
from vfdesk.library.archive import Archive, NotAnArchiveError, reading_archive
from vfdesk.library.lost_records import unexplained_losses
from vfdesk.phrases import phrase
from vfdesk.safekeeping.clinic.checking import counted

_ANOTHER_NAME = "Save under another name"


@contextmanager
def archive_in_the_way(path: Path, passphrase: str | None) -> Iterator[Archive | None]:
    """Opens the archive that would be replaced, or yields None if there is none.

    One that cannot be looked into is never replaced.
    """
    with ExitStack() as stack:
        old = None
        try:
            old = stack.enter_context(reading_archive(path, passphrase)) if path.is_file() else None
        except NotAnArchiveError:
            pass
        except PassphraseError:
            raise RefusalError(
                phrase(
                    "{} was not replaced: without its passphrase, what it holds cannot be known", path.name
                ),
                "Encrypt with that same passphrase, or save under another name",
            ) from None
        except RefusalError as refusal:
            raise _left_alone(refusal) from None
        yield old


def check_records_kept(old: Archive, connection: sa.Connection, problems: Sequence[str]) -> None:
    """Refuses to replace a backup if the library's records have `problems`, or lack some that it holds."""
    if problems:
        raise RefusalError(
            phrase(
                "{} was not replaced, as the library may need it. {}",
                old.path.name,
                problems[0].removesuffix("."),
            ),
            "To back up the library as it is, save under another name",
        )
    try:
        lost = unexplained_losses(old, connection)
    except RefusalError as refusal:
        raise _left_alone(refusal) from None
    if lost:
        listed = ", ".join(counted(count, noun) for noun, count in lost.items())
        raise RefusalError(
            phrase(
                "{} was not replaced: it holds records that this library lacks, and that no erasure or "
                "merge explains ({})",
                old.path.name,
                listed,
            ),
            phrase("{}. If they should be here, restore {} into a new folder", _ANOTHER_NAME, old.path.name),
        )


def check_files_kept(old_members: Collection[str], left_out: Collection[str], path: Path) -> None:
    """Refuses to replace a backup that holds any of `left_out`, the files that are damaged now."""
    if {"/".join(member.split("/")[:2]) for member in old_members}.intersection(left_out):
        raise RefusalError(
            phrase(
                "{} was not replaced: it holds files that are now missing or changed in the library",
                path.name,
            ),
            "Put them back with `vfdesk restore FILE --repair`, and back up again",
        )


def check_is_no_backup(path: Path, passphrase: str | None) -> None:
    """Refuses to replace a backup with a patient's export, which holds less."""
    with archive_in_the_way(path, passphrase) as old:
        if old and old.manifest.holds != "patient":
            raise RefusalError(
                phrase("{} is a library's backup, and was not replaced", path.name), _ANOTHER_NAME
            )


def _left_alone(unreadable: RefusalError) -> RefusalError:
    return RefusalError(phrase("{}. It was not replaced", unreadable.cause), _ANOTHER_NAME)
