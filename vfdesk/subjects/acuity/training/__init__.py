"""Cohorts, training tasks and scores."""
