"""The window: its menus, its patient list and the Models workspace."""
