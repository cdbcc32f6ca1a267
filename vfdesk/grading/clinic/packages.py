"""Grading on another machine. A package is one JSON file; its results are lines added to a file beside it.

The results of an encrypted package are encrypted too, since a comment may name a patient.
"""

import datetime as dt
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, ValidationError, model_validator

from vfdesk.atomic_files import write_whole
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import CEILING_DB, Answer, Assignment, Protocol, Round
from vfdesk.exams.grading.scales import MAX_GRADERS, MAX_NAME_LENGTH
from vfdesk.formats.encryption import Key, PassphraseError, decrypting, encrypted, is_encrypted, key_of
from vfdesk.formats.files import check_size, read_bytes
from vfdesk.grading.clinic.sitting import Sitting
from vfdesk.grading.clinic.sketches import SKETCHES
from vfdesk.library.library import Library
from vfdesk.perimetry.grids import GRIDS
from vfdesk.phrases import phrase

PACKAGE_SUFFIX, RESULTS_SUFFIX = ".vfround", ".vfgrades"
MAX_FILE_MB, MAX_ITEMS = 16, 20_000

_EARLIEST, _LATEST = (dt.datetime(year, 1, 1, tzinfo=dt.UTC) for year in (1900, 3000))
_Token = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
_Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
_Position = Annotated[int, Field(ge=1, le=MAX_ITEMS)]


class _Package(BaseModel, extra="forbid"):
    format: Literal["vfdesk grading package 1"] = "vfdesk grading package 1"
    token: _Token
    round: _Name
    grader: _Name
    protocol: Protocol
    pictures: Annotated[dict[_Position, tuple[tuple[int, ...], ...]], Field(max_length=MAX_ITEMS)]
    answers: dict[_Position, Answer]  # this grader's own, from before the package was made
    opinions: dict[_Position, Annotated[tuple[Answer, ...], Field(max_length=MAX_GRADERS)]] = {}

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        protocol, grades = self.protocol, self.protocol.scale.grades
        if protocol.pattern not in GRIDS or any(
            len(g.sketches) > 2 or {*g.sketches} - {*SKETCHES} for g in grades
        ):
            raise ValueError("an unknown pattern or sketch")
        if any(len(picture) != 1 + protocol.is_paired for picture in self.pictures.values()):
            raise ValueError("the wrong number of fields")
        fields = [field for picture in self.pictures.values() for field in picture]
        points = (~protocol.grid.blind_spot).sum()
        for field in fields + [grade.example_db for grade in grades if grade.example_db]:
            if len(field) != points or not 0 <= min(field) <= max(field) <= CEILING_DB:
                raise ValueError("a field that does not fit")
        return self


class _Line(BaseModel, extra="forbid"):
    token: _Token
    position: _Position
    answer: Answer
    at: Annotated[AwareDatetime, Field(gt=_EARLIEST, lt=_LATEST)]


def package_bytes(token: str, work: Assignment) -> bytes:
    who = {"token": token, "round": work.round_name, "grader": work.grader, "protocol": work.protocol}
    what = {"pictures": work.pictures, "answers": work.answers, "opinions": work.opinions}
    package = _Package.model_validate(who | what)
    return package.model_dump_json(exclude=None if work.opinions else {"opinions"}).encode()


def results_path(package: Path) -> Path:
    """The results lie beside the package. Nothing inside the package can affect this path."""
    return package.with_suffix(RESULTS_SUFFIX)


def open_package(path: Path, passphrase: str | None = None) -> Sitting:
    """Opens a package for grading, and resumes from its results if it has any. It needs no library."""
    key = key_of(path, passphrase)
    try:
        package = _Package.model_validate_json(_content(path, key))
    except ValidationError:
        raise RefusalError(
            phrase("{} is not a grading package of this version, or is damaged", path.name),
            phrase("Open the {} file that you were sent, or ask for it again", PACKAGE_SUFFIX),
        ) from None
    results = results_path(path)
    if results == path or results.is_symlink():
        raise RefusalError(phrase("The results cannot be kept as {}", results.name), "Rename the package")
    try:
        key = key_of(results, passphrase, key) or key  # the package may have been exported again since
    except PassphraseError:
        raise RefusalError(
            phrase("{} is encrypted with another passphrase than this package", results.name),
            "Open the package that it belongs to, or move this one to another folder",
        ) from None
    lines = _read_lines(results, key) if _has_content(results) else []
    if any(line.token != package.token for line in lines):
        raise RefusalError(
            phrase("{} holds another package's results", results.name), "Rename or move this package"
        )
    answers = package.answers | {line.position: line.answer for line in lines}
    for answer in chain(answers.values(), *package.opinions.values()):
        package.protocol.check(answer)

    def save(position: int, answer: Answer) -> None:
        line = _Line(token=package.token, position=position, answer=answer, at=dt.datetime.now(dt.UTC))
        _append(results, line, key)

    who = (package.round, package.grader, package.protocol)
    return Sitting(Assignment(*who, package.pictures, answers, package.opinions), save)


def merge_results(
    library: Library, path: Path, unfinished: bool = False, passphrase: str | None = None
) -> tuple[Round, str]:
    """Takes a package's results into the library, and returns the round and the grader's name."""
    lines = _read_lines(path, key_of(path, passphrase))
    if len({line.token for line in lines}) != 1:
        raise _no_results(path)
    given = [(n.position, n.answer, n.at.astimezone(dt.UTC).replace(tzinfo=None)) for n in lines]
    return library.grading_packages.merge(lines[0].token, given, unfinished)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _content(path: Path, key: Key | None) -> bytes:
    if not is_encrypted(path):
        return read_bytes(path, MAX_FILE_MB)
    check_size(path, MAX_FILE_MB)
    with decrypting(path, key) as plain:
        return plain.read()


def _read_lines(path: Path, key: Key | None) -> list[_Line]:
    whole = _without_torn_end(_content(path, key))
    try:
        return [_Line.model_validate_json(line) for line in whole.splitlines() if line.strip()]
    except ValidationError:
        raise _no_results(path) from None


def _without_torn_end(content: bytes) -> bytes:
    """Drops a last line that a crash left half written. A line that only lacks its line end is kept."""
    start = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    try:
        _Line.model_validate_json(content[start:])
    except ValidationError:
        return content[:start]
    return content


def _no_results(path: Path) -> RefusalError:
    return RefusalError(
        phrase("{} does not hold one package's results, or is damaged", path.name),
        phrase("Use the {} file that grading left beside the package, unchanged", RESULTS_SUFFIX),
    )


def _append(path: Path, line: _Line, key: Key | None) -> None:
    """The file is written anew, as an encrypted one cannot be added to."""
    try:
        whole = _without_torn_end(_content(path, key)) if _has_content(path) else b""
        whole += b"\n" * whole.endswith(b"}") + line.model_dump_json().encode() + b"\n"
        write_whole(path, [encrypted(whole, key)])
    except OSError as error:
        raise RefusalError(
            phrase("The answer could not be saved in {} ({})", path.name, error.strerror),
            "Keep the package in a folder that you may write to, on a disk with room",
        ) from error
