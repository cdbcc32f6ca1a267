"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Command, Declaration

# Its estimates are shown by `vfdesk.estimates`, together with those from OCT.
DECLARATION = Declaration(
    commands=[Command("vfdesk.subjects.photo.cli:grape_tables", panel="Trials")],
    papers={"mledl": "vfdesk.subjects.photo.training.mledl:comparison"},
)
