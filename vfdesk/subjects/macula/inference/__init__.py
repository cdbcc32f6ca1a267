"""Judges macular scans against norms."""
