"""The one error that users are meant to read."""


class RefusalError(Exception):
    """Something cannot be done with this input. Both parts are plain sentences without a final stop."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}."


def explained(error: Exception) -> str:
    """What a user reads. An unexpected error's own text may quote a patient's data, so it is never logged."""
    if isinstance(error, RefusalError):
        return str(error)
    return (
        f"vfdesk met an error that it did not expect ({type(error).__name__}: {error}). "
        "Try again, and report it if it comes back."
    )
