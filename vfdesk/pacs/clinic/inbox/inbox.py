"""What arrived and could not be filed: a folder for each item, with copies of its files and the reason."""

import datetime as dt
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from vfdesk.atomic_files import draft_folder, parts_of, put_in_place, write_whole
from vfdesk.clinic.importing.candidates import ImportVerdict, Status
from vfdesk.errors import RefusalError
from vfdesk.formats.checksums import file_checksum
from vfdesk.pacs.clinic.places import own_folder
from vfdesk.phrases import phrase

MOST_HELD_MB = 2000
_NOTE = "note.json"
_TOO_LARGE = f" At over {MOST_HELD_MB:,} MB it was not copied, and is only where it came from."


@dataclass(frozen=True, slots=True)
class Note:
    name: str
    origin: str  # the folder or the sender
    reason: str
    patient: str = ""  # as the file states
    readable: bool = True  # in all its parts
    only_copy: bool = False  # on this workstation
    options: str = ""  # that answer its questions on the command line

    @property
    def advice(self) -> str:
        return f"{self.reason} {self.options}".rstrip()


@dataclass(frozen=True, slots=True)
class InboxItem:
    folder: Path
    note: Note
    arrived: dt.datetime

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def file(self) -> Path:
        return self.folder / "files" / self.note.name


class Inbox:
    def __init__(self) -> None:
        self._folder = own_folder("inbox")

    def count(self) -> int:
        return len(self._item_folders())

    def items(self) -> list[InboxItem]:
        """The items, newest first."""
        items = []
        for folder in self._item_folders():
            with suppress(FileNotFoundError):  # another window has just filed it
                arrived = dt.datetime.fromtimestamp(folder.stat().st_mtime)
                items.append(InboxItem(folder, _note_in(folder), arrived))
        return sorted(items, key=lambda item: item.arrived, reverse=True)

    def with_id(self, item_id: str) -> InboxItem:
        for item in self.items():
            if item.id == item_id:
                return item
        raise RefusalError(
            phrase("The inbox has no item {}", item_id), "See `vfdesk inbox list` for its items"
        )

    def hold(self, file: Path, companions: Iterable[Path], note: Note) -> None:
        """Holding the same file again changes nothing, so a round that was cut short can be repeated."""
        size = file.stat().st_size
        fits = size <= MOST_HELD_MB * 1_000_000
        mark = f"{note.origin}\0{note.name}\0{file_checksum(file) if fits else size}"
        target = self._folder / hashlib.sha256(os.fsencode(mark)).hexdigest()[:10]
        if target.exists():
            return
        with draft_folder(self._folder) as drafts:
            draft = drafts / "item"
            for folder in (draft, draft / "files"):
                folder.mkdir(mode=0o700)
            for each in (file, *companions) if fits else ():
                write_whole(draft / "files" / each.name, parts_of(each))
            stated = asdict(note) | ({} if fits else {"reason": note.reason + _TOO_LARGE})
            write_whole(draft / _NOTE, [json.dumps(stated).encode()])
            put_in_place(draft, target)

    def set_note(self, item: InboxItem, note: Note) -> None:
        write_whole(item.folder / _NOTE, [json.dumps(asdict(note)).encode()])

    def drop_beginnings(self, files: Sequence[Path], origin: str) -> None:
        """Removes items that are the start of one of these files, left when a device paused in writing."""
        by_name = {file.name: file for file in files}
        for item in self.items():
            if item.note.origin == origin and (whole := by_name.get(item.note.name)):
                with suppress(OSError):
                    if _begins_with(whole, item.file):
                        self.remove(item)

    def remove_filed(self, items: Iterable[InboxItem], outcomes: Sequence[ImportVerdict]) -> int:
        """Removes the items whose records are all in the library now, and counts them."""
        latest = {
            (v.candidate.path, v.candidate.reading.place, v.candidate.kind): v for v in outcomes
        }.values()
        removed = 0
        for item in items:
            statuses = {verdict.status for verdict in latest if verdict.candidate.path == item.file}
            if item.note.readable and statuses and statuses <= {Status.ADDED, Status.DUPLICATE}:
                self.remove(item)
                removed += 1
        return removed

    def remove(self, item: InboxItem) -> None:
        try:
            shutil.rmtree(item.folder)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise RefusalError(
                phrase("The item cannot be removed from the inbox ({})", error.strerror),
                "Close it in other programs",
            ) from error

    def _item_folders(self) -> list[Path]:
        return [each for each in self._folder.iterdir() if not each.name.startswith(".") and each.is_dir()]


def _note_in(folder: Path) -> Note:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        note = Note(**json.loads((folder / _NOTE).read_bytes()))
        is_text = all(
            isinstance(text, str) for text in (note.origin, note.reason, note.patient, note.options)
        )
        if is_text and Path(note.name).name == note.name not in ("", ".."):
            return note
    name = min((each.name for each in (folder / "files").glob("*")), default="unknown")
    return Note(name, "unknown", "The note on why it is here has been lost.", only_copy=True)


def _begins_with(whole: Path, start: Path) -> bool:
    if start.stat().st_size >= whole.stat().st_size:
        return False
    with whole.open("rb") as long, start.open("rb") as short:
        return all(long.read(len(block)) == block for block in iter(lambda: short.read(1 << 20), b""))
