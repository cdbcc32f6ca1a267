"""Whom to see first."""
