"""Painters for the window and the report."""
