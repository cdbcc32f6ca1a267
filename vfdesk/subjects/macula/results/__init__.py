"""The types of its results."""
