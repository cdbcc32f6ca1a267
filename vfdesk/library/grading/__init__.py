"""Grading rounds in the library: what graders use, and apart from it what unmasks them."""
