"""Starting a part of vfdesk in a process of its own."""

import sys
from pathlib import Path

from vfdesk.errors import RefusalError


def module_command(module: str, *arguments: str | Path, unbuffered: bool = False) -> list[str]:
    """Returns the command that runs a module.

    An installed program has no Python, but its launcher, `packaging/installers/launcher.py`, takes the same
    arguments.
    """
    # -P keeps a folder named vfdesk in the working directory from being imported in the package's place.
    return [sys.executable, "-P", *["-u"] * unbuffered, "-m", module, *map(str, arguments)]


def python_command() -> list[str]:
    """Returns the command that runs Python code, which goes after it as one more argument."""
    if getattr(sys, "frozen", False):
        raise RefusalError(
            "This is for vfdesk's developers, and no installer holds it", "Run it from vfdesk's source code"
        )
    return [sys.executable, "-P", "-c"]
