"""The types that a grading round is stored as."""
