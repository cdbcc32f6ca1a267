"""Checking, backing up, restoring, merging and erasing."""
