"""Acuities and their images in tables."""
