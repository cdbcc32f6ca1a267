"""Model bundles, back ends, the trainer and evaluation."""
