"""One reader for each OCT format. `formats.scan` chooses among them."""
