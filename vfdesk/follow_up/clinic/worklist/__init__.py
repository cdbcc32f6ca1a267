"""The order and the filters of the patient list."""
