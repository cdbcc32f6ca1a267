"""The plots of a screening test, shared by its tab and its page in the report."""
