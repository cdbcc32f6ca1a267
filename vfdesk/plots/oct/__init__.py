"""Painters of OCT scans and RNFL thickness."""
