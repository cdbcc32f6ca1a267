"""Best-corrected acuity from OCT and a photograph."""
