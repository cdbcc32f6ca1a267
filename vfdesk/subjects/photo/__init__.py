"""The field from a fundus photograph (MLEDL)."""
