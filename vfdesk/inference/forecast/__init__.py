"""The next field from the earlier ones."""
