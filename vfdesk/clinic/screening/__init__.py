"""Screening tests in a chart or a table, and what the models make of them."""
