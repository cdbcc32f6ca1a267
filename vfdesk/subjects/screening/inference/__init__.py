"""Runs the models that read screening tests."""
