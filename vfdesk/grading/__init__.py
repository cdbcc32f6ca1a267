"""Masked grading rounds."""
