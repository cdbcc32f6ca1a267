"""What this subject adds to the window, the command line and the report."""

from vfdesk.declarations import Declaration

# Its estimates are shown by `vfdesk.estimates`, together with those from OCT.
DECLARATION = Declaration()
