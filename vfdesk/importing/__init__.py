"""The import preview and the import commands."""
