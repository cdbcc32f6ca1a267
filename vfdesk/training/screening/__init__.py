"""The tasks `screening` and `screening-progression`."""
