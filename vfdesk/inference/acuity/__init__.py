"""Acuity from macular OCT, disc OCT and a photograph."""
