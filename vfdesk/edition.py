"""Which vfdesk this is: the clinic or the full edition, from an installer or from pip."""

import importlib.util
import sys

from vfdesk import __version__
from vfdesk.errors import RefusalError
from vfdesk.phrases import phrase


def torch_is_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "timm"))


def version_text() -> str:
    return f"vfdesk {__version__}, {'full' if torch_is_installed() else 'clinic'} edition"


def require_full_edition(what: str, instead: str = "") -> None:
    """Refuses in the clinic edition. `what` starts the sentence; `instead` is any alternative to offer."""
    if torch_is_installed():
        return
    if getattr(sys, "frozen", False):
        remedy = "Ask whoever installed vfdesk for the full edition, which keeps your library"
    else:
        remedy = "Install vfdesk with its train extra: vfdesk[train]"
    if instead:
        remedy = f"{instead}, or {remedy[0].lower()}{remedy[1:]}"
    raise RefusalError(phrase("{} is part of the full edition, and this is the clinic edition", what), remedy)
