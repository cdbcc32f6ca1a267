"""How the estimates have done against a clinic's own fields, and their recalibration."""
