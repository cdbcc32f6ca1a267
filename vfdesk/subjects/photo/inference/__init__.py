"""Runs the models that find the disc in a photograph and estimate a field from it."""
