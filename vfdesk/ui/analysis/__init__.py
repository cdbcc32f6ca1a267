"""The tabs that analyse measured fields and follow them over time."""
