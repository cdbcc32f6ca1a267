"""Geometry and quality of fundus photographs."""
