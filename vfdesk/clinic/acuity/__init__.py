"""Acuity in a patient's chart, and in tables of cases."""
