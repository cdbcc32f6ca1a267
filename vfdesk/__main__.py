"""`vfdesk` opens the window; with a command it runs that."""

import atexit
import gc
import glob
import io
import os
import sys
import tempfile
from collections.abc import Sequence

from vfdesk.errors import explained
from vfdesk.log import logging_places

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # imports make many objects, and no garbage
_PILLOW_POOL_MB_A_CORE = 96


def main() -> None:
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        arguments = with_patterns_expanded(arguments)
        # There, tempfile takes a folder that it may not write to for a name that is taken, and tries on.
        tempfile.TMP_MAX = 100
    # NumPy's matrices are small here, and its idle threads would spin on the cores that the networks need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # else it reads every installed package's metadata
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name that the terminal cannot spell stops nothing.
            stream.reconfigure(errors="backslashreplace")
    try:
        with logging_places():
            _run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        from vfdesk.console.output import Output

        Output("--json" in arguments).refusal("vfdesk", explained(error))
        sys.exit(1)


def with_patterns_expanded(arguments: Sequence[str]) -> list[str]:
    """Windows' shells leave `*.jpg` to the program. One that matches nothing stays as it is."""
    expanded = []
    for argument in arguments:
        is_pattern = not argument.startswith("-") and not {"*", "?"}.isdisjoint(argument)
        matches = sorted(glob.glob(argument.replace("[", "[[]"))) if is_pattern else []  # noqa: PTH207
        expanded += matches or [argument]
    return expanded


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares the last search for cycles, through every module


def _run(arguments: Sequence[str]) -> None:
    library = None
    if arguments and arguments[0].startswith("--library="):
        library, arguments = arguments[0].partition("=")[2], arguments[1:]
    elif len(arguments) > 1 and arguments[0] == "--library":
        library, arguments = arguments[1], arguments[2:]
    collect_seldom()
    if not arguments:
        from vfdesk.ui.application import run_window

        sys.exit(run_window(library))
    if list(arguments) == ["--self-check"]:  # before the commands are loaded, as one may be what is missing
        from vfdesk.ui.self_check import self_check

        sys.exit(self_check())
    if len(arguments) == 1 and arguments[0].lower().endswith(".vfround"):
        from vfdesk.ui.application import run_package_window

        sys.exit(run_package_window(arguments[0]))
    if library:
        os.environ["VFDESK_LIBRARY"] = library  # so that it may come before the command as well as after
    if arguments[0] in ("predict", "benchmark"):
        # Pillow reads these on import. Without a pool, it is slow to fetch each photograph's memory anew.
        # The blocks are small because a crop shrinks the one that it takes from the pool.
        os.environ.setdefault("PILLOW_BLOCK_SIZE", "1m")
        os.environ.setdefault("PILLOW_BLOCKS_MAX", str(_PILLOW_POOL_MB_A_CORE * (os.cpu_count() or 1)))
    if arguments[0] == "predict":  # someone waits for this one, so it does not load the other commands
        from vfdesk.estimates.cli.predict import alone

        alone(list(arguments[1:]), prog_name="vfdesk predict")
    from vfdesk.cli.app import app

    app(list(arguments), prog_name="vfdesk")


if __name__ == "__main__":
    main()
