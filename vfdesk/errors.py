"""The one error that users are meant to read."""

import os

from vfdesk.log import kind_of, log_crash, log_file
from vfdesk.phrases import phrase


class RefusalError(Exception):
    """Something cannot be done with this input. Both parts are plain sentences without a final stop."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return phrase("{}. {}.", self.cause, self.remedy)


def explained(error: Exception) -> str:
    """Returns the message that a user reads. An unexpected error is logged as a crash.

    Its own text may quote a patient, and users paste messages into bug reports, so it shows only on request.
    """
    if isinstance(error, RefusalError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, and try again."
    log_crash(error)
    what = phrase("{}: {}", type(error).__name__, error) if os.environ.get("VFDESK_DEBUG") else kind_of(error)
    return phrase(
        "vfdesk met an error that it did not expect ({}). Try again. If it comes back, report it with "
        "{}, which holds nothing about patients.",
        what,
        log_file(),
    )
