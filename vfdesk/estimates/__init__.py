"""A visit's estimated field, from whichever of its photograph and OCT there is, beside the measured test."""
