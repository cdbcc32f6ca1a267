"""Painters of a policy's choice, its occlusion maps, and the structure-function map."""
