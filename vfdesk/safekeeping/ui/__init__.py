"""The safekeeping menu items and their dialogs."""
