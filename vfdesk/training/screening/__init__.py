"""Cohorts, calibration and figures of the two screening tasks."""
