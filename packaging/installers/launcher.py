"""The first code that an installed vfdesk runs."""

import io
import multiprocessing
import os
import runpy
import sys
from collections.abc import MutableMapping


def restore_environment(environment: MutableMapping[str, str]) -> None:
    """A PDF viewer that vfdesk opens must not load vfdesk's libraries and Qt plug-ins.

    This process loses nothing: the loader has read its path, and Qt has an embedded qt.conf. Without the
    _PYI variables, a vfdesk that this one starts sets everything up again for itself.
    """
    if sys.platform == "linux":
        environment.pop("LD_LIBRARY_PATH", None)
        if before := environment.pop("LD_LIBRARY_PATH_ORIG", None):
            environment["LD_LIBRARY_PATH"] = before
    for name in list(environment):
        if name.startswith("_PYI_") or name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
            del environment[name]


def asked_for(arguments: list[str]) -> tuple[str, list[str], bool]:
    """The module to run, its arguments and whether output is unbuffered: see `vfdesk.processes`."""
    match arguments:
        case ["-P", "-m", module, *rest] if module.partition(".")[0] == "vfdesk":
            return module, rest, False
        case ["-P", "-u", "-m", "vfdesk", *rest]:
            return "vfdesk", rest, True
    return "vfdesk", arguments, False


def main() -> None:
    multiprocessing.freeze_support()
    restore_environment(os.environ)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # a windowed program on Windows
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    module, sys.argv[1:], unbuffered = asked_for(sys.argv[1:])
    if unbuffered and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    runpy.run_module(module, run_name="__main__")


if __name__ == "__main__":
    main()
