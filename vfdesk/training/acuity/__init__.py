"""The task `acuity`."""
