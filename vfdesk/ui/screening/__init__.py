"""The Screening tab, and entering a screening test."""
