"""The one error that users are meant to read."""

import os

from vfdesk.log import kind_of, log_crash, log_file


class RefusalError(Exception):
    """Something cannot be done with this input. Both parts are plain sentences without a final stop."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}."


def explained(error: Exception) -> str:
    """What a user reads. An unexpected error is logged as a crash.

    Its own text may quote a patient, and users paste messages into bug reports, so it shows only on request.
    """
    if isinstance(error, RefusalError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, and try again."
    log_crash(error)
    what = f"{type(error).__name__}: {error}" if os.environ.get("VFDESK_DEBUG") else kind_of(error)
    return (
        f"vfdesk met an error that it did not expect ({what}). Try again. "
        f"If it comes back, report it with {log_file()}, which holds nothing about patients."
    )
