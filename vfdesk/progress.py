"""How long work tells its caller where it is."""

from collections.abc import Callable

# Takes the steps done and their total. It may raise to cancel, so call it only where stopping is safe.
Progress = Callable[[int, int], None]


def unwatched(_done: int, _total: int) -> None:
    pass
