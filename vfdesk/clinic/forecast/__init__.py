"""Forecasts for a file's or a chart's series."""
