"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Command, Declaration

DECLARATION = Declaration(
    commands=[
        Command("vfdesk.subjects.forecast.cli:forecast"),
        Command("vfdesk.subjects.forecast.cli:photo_check", panel="Trials"),
    ]
)
