"""Checking, backing up and restoring a library; moving, exporting and erasing what it holds."""
