"""Runs the models that forecast a field from measured fields."""
