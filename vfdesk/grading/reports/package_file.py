"""Writing one grader's package."""

import re
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Seat
from vfdesk.formats.encryption import Key, encrypted
from vfdesk.grading.clinic.packages import PACKAGE_SUFFIX, package_bytes
from vfdesk.library.library import Library
from vfdesk.paper.saving import replacing
from vfdesk.phrases import phrase


def safe_stem(*names: str) -> str:
    return "_".join(re.sub(r"[^\w-]+", "-", name).strip("-")[:30] or "unnamed" for name in names)


def write_package(library: Library, seat: Seat, path: Path, passphrase: str | None = None) -> None:
    """Until the package is merged or recalled, that seat cannot be graded in the library."""
    if path.suffix != PACKAGE_SUFFIX or path.is_dir():
        raise RefusalError(
            phrase("{} is not the name of a package", path.name), phrase("End it with {}", PACKAGE_SUFFIX)
        )
    key = None if passphrase is None else Key.new(passphrase)
    with replacing(path) as draft:  # first, so that an unwritable folder leaves the seat in the library
        draft.write_bytes(encrypted(package_bytes(*library.grading_packages.send_out(seat.key)), key))
