"""Runs the trained models."""
