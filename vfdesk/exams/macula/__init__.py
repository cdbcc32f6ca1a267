"""The ganglion cell and inner plexiform layers (GCIPL) of the macula."""
