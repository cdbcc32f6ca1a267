"""The field years ahead, from the eye's measured fields."""
