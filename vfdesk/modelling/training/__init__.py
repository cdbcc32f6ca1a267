"""Cohorts, the trainer and evaluation."""
