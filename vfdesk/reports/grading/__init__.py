"""A grading round's files: its packages, its PDF and its workbook."""
