"""The Overview, Progression and Structure tabs, and their dialogs."""
