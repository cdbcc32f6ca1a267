"""Setting up grading rounds, and what they found."""
