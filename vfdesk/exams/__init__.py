"""Frozen types for what is known about an eye."""
