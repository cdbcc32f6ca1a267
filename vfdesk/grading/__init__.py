"""Grading scales, masking and agreement."""
