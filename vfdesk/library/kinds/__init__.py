"""Each kind of examination, defined once. `table.py` lists them, and nothing else does."""
