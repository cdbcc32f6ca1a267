"""Estimates from a chart's OCT, their explanations, and the cohorts to train their models on."""
