"""Fields as graders see them."""
