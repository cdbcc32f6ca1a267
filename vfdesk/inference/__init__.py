"""Model bundles, back ends, estimates and explanations."""
