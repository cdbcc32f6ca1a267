"""The models that a library knows only by name."""

from vfdesk.clinic.adopting import unmet_choices
from vfdesk.library.library import Library


def chosen_models(library: Library) -> set[str]:
    return {choice.name for choice in unmet_choices(library)}
