"""Grids, norms, indices and progression, all in right-eye form."""
