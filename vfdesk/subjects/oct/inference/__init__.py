"""Runs the models that estimate a field from OCT, alone or with a photograph."""
