"""The full field from a 28-point screening test (DeepISP)."""
