"""Cohorts, the one trainer, and evaluation."""
