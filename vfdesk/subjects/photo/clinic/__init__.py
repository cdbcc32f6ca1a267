"""Use cases, on a library or on files."""
