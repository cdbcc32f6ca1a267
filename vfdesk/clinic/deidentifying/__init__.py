"""A patient's chart and images without what tells who they are."""
