"""The commands summary and progression."""
