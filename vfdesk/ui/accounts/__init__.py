"""Choosing the library, signing in, and its users."""
