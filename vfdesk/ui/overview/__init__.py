"""The Overview tab, its letters, and structure over time."""
