"""Additive models: a step function for each column, and for a few pairs of columns."""
