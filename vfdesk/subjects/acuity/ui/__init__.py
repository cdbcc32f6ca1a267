"""Tabs and dialogs."""
