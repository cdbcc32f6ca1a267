"""Sending reports to the PACS."""
