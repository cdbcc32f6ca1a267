"""Geometry and quality of fundus photographs, ring scans and thickness maps."""
