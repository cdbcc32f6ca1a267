"""Makes and judges estimates, for a library's patients or for files."""
