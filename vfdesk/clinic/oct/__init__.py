"""OCT scans and RNFL values in a patient's chart."""
