"""The patient database and its files."""
