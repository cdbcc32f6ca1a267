"""Talking to the PACS, receiving from devices, and the settings for both."""
