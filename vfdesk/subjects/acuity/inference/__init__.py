"""Runs the acuity model on OCT scans and photographs."""
