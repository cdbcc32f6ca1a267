"""Removes from a patient's chart and images whatever tells who they are."""
