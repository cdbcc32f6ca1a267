"""Simulated patients, for what no open data covers. They are never clinical evidence."""
