"""Checks, backs up and restores a library. Moves, merges, exports and erases patients' records."""
