"""From a screening test to the full field and its past course, with explanations."""
