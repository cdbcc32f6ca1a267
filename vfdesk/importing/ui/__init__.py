"""The import preview, and the dialog for typing in a field."""
