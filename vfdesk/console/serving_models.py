"""Finds the models that a command should use, which depends on what the library has adopted."""

import sys
from typing import TYPE_CHECKING

from vfdesk.errors import RefusalError

if TYPE_CHECKING:
    from vfdesk.modelling.bundle import Bundle
    from vfdesk.modelling.serving import Serving


def serving_for_command(library: str | None, model_is_named: bool) -> "Serving":
    """The models that serve a command which is given files.

    If the library cannot be reached the command is refused, unless it names a model.
    """
    from vfdesk.clinic.serving import serving_at
    from vfdesk.modelling.serving import RELEASED

    try:
        return serving_at(library)
    except RefusalError as refusal:
        cause = f"It is not known which models the library has adopted. {refusal.cause}"
        if not model_is_named:
            raise RefusalError(cause, f"{refusal.remedy}; or name a model with --model") from refusal
        print(f"{cause}. Any other model that is needed is the released one.", file=sys.stderr)
        return RELEASED


def find_model(name_or_folder: str, library: str | None) -> "Bundle":
    """The library is asked only for a model that this computer lacks."""
    from vfdesk.clinic.serving import serving_at
    from vfdesk.modelling.bundle import find_bundle

    try:
        return find_bundle(name_or_folder)
    except RefusalError:
        return serving_at(library).find(name_or_folder)
