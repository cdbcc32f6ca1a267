"""The log, which is also where crashes are reported. It says where something happened, and never with what.

The text of any error, warning or library's message may quote a name or a path, and no filter could know them
all. So none is written: an entry holds only kinds, places in the source code, and versions.
"""

import datetime as dt
import faulthandler
import logging
import os
import platform
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import IO, Any

from vfdesk import __version__

_MAX_BYTES = 1_000_000  # then it becomes the one older log

announcers: list[Callable[[str], object]] = []  # the open windows' ways of showing a notice


def announce(text: str) -> None:
    """Tells the user something that stops no work, from any thread: in the window, else in the terminal."""
    for show in announcers:
        show(text)
    if not announcers:
        print(text, file=sys.stderr)


def log_file() -> Path:
    from platformdirs import user_log_path

    return user_log_path("vfdesk", appauthor=False) / "vfdesk.log"


def log_crash(error: BaseException) -> None:
    lines = [f"crash of vfdesk {__version__}, Python {platform.python_version()}, {sys.platform}"]
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        lines.append(f"{'after ' if seen else ''}{kind_of(link)}")
        lines += [
            f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(link.__traceback__)
        ]
        seen.append(link)
        link = link.__cause__ or link.__context__
    log_event("\n  ".join(lines))


def kind_of(error: BaseException) -> str:
    """Names an error's type, with the system's words for its error number, which hold no path."""
    number = error.errno if isinstance(error, OSError) else None
    return type(error).__name__ + (f": {os.strerror(number)}" if isinstance(number, int) else "")


def log_event(text: str) -> None:
    """Logs text that comes from the source code alone. A log that cannot be written stops nothing."""
    with suppress(OSError), _opened() as file:
        file.write(f"{dt.datetime.now().astimezone():%Y-%m-%d %H:%M:%S%z} {text}\n")


@contextmanager
def logging_places() -> Iterator[None]:
    """Catches what Python would print to standard error, which a desktop keeps in a log of its own."""
    before = warnings.showwarning, sys.excepthook, threading.excepthook, sys.unraisablehook
    warnings.showwarning, sys.excepthook = _warned, _uncaught
    threading.excepthook = sys.unraisablehook = _lost
    logging.root.addHandler(handler := _Places(logging.WARNING))
    try:
        with ExitStack() as stack:
            if not faulthandler.is_enabled():  # it writes the stack, without values, when native code crashes
                with suppress(OSError):
                    faulthandler.enable(stack.enter_context(_opened()))
                    stack.callback(faulthandler.disable)
            yield
    finally:
        logging.root.removeHandler(handler)
        warnings.showwarning, sys.excepthook, threading.excepthook, sys.unraisablehook = before


class _Places(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        kind = f" ({kind_of(error)})" if error else ""
        log_event(f"{record.levelname.lower()} from {record.name}, {record.filename}:{record.lineno}{kind}")


def _warned(message: object, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any) -> None:
    log_event(f"{category.__name__} from {Path(filename).name}:{lineno}")


def _uncaught(_kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
    log_crash(error)


def _lost(hook_arguments: Any) -> None:
    if hook_arguments.exc_value is not None:
        log_crash(hook_arguments.exc_value)


def _opened() -> IO[str]:
    path = log_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    if path.stat().st_size > _MAX_BYTES:
        with suppress(OSError):  # Windows cannot rename it while it is open
            path.replace(path.with_suffix(".old.log"))
        path.touch(mode=0o600)
    return path.open("a", encoding="utf-8")
