"""Runs before PyInstaller's own hooks. One of them loads Qt, which must find vfdesk's settings in place."""

import vfdesk  # noqa: F401
