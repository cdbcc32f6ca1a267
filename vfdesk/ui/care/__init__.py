"""Pressure and plan, treatments, alerts, and leaving a test out."""
