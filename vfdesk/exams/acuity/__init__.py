"""Visual acuity, measured and estimated."""
