"""Grading rounds in the library. What graders use is kept apart from what unmasks a round."""
