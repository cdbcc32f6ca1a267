"""A patient over time: the Overview, progression, structure, and the order of the day's list."""
