"""The OCT tab and its dialogs."""
