"""The sizes of what a forecast network takes. Importing this loads no torch."""

POINT_FEATURES = 27
SERIES_FEATURES = 13
# The network takes and corrects decibels in these units, about this centre.
CENTRE_DB, UNIT_DB = 24.0, 8.0
