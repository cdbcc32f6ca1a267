"""The one error that users are meant to read."""


class RefusalError(Exception):
    """Something cannot be done with this input. Both parts are plain sentences without a final stop."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}."
