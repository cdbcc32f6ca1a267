"""OCT scans, and the field from OCT alone or with a photograph (policy fusion)."""
