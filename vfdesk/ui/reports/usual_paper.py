"""The paper that this workstation last used. Kept apart from `Preferences`, which load before reports do."""

from vfdesk.paper.sizes import Paper
from vfdesk.widgets.preferences import window_settings


def usual_paper() -> Paper:
    return Paper.LETTER if window_settings().value("paper") == Paper.LETTER.value else Paper.A4


def remember_paper(paper: Paper) -> None:
    window_settings().setValue("paper", paper.value)
